//! Keeps `grammar/tables.rs` equal to what the grammar's two text files say. It is committed, since the build script
//! needs it in order to compile the bundled rules.

mod emit;
mod read;

use crate::support::project;

#[test]
fn the_look_up_tables_are_up_to_date() {
    // Git may have checked them out with other line ends.
    let text = |path| std::fs::read_to_string(project(path)).unwrap().replace("\r\n", "\n");
    let grammar = read::read(&text("grammar/spirv.txt"), &text("grammar/opcodes.txt"));
    expect_test::expect_file![project("grammar/tables.rs")].assert_eq(&emit::tables(&grammar));
}
