//! Each rule file of `tests/errors` is refused with the message in the `.txt` file beside it.
//! `UPDATE_EXPECT=1` writes those files anew.

use crate::support::*;

#[test]
fn mistakes_in_rules_are_explained() {
    for path in files_in("tests/errors").iter().filter(|path| path.extension().unwrap() == "rules") {
        let name = path.file_name().unwrap().to_str().unwrap();
        let run = run(command(["list", name]).current_dir(project("tests/errors")), b"");
        assert_eq!(run.status, 2, "{name}");
        expect_test::expect_file![path.with_extension("txt")].assert_eq(&run.stderr);
    }
}
