//! The header says what the source does. `UPDATE_EXPECT=1` writes it anew.

#[test]
fn the_header_is_up_to_date() {
    let builder = cbindgen::Builder::new().with_config(cbindgen::Config::from_file("cbindgen.toml").unwrap());
    let mut header = Vec::new();
    builder.with_src("src/lib.rs").generate().unwrap().write(&mut header);
    expect_test::expect_file!["../include/spirv_rewrite.h"].assert_eq(&String::from_utf8(header).unwrap());
}
