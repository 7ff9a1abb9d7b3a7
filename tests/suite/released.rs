//! What users have stored with a release gives the same in every later one. Never change the files of `tests/released`.

use crate::support::*;

#[path = "../released/0.2/program.rs"]
#[rustfmt::skip]
mod program;

#[test]
fn stored_rules_and_logs_give_what_they_gave() {
    for release in std::fs::read_dir(project("tests/released")).unwrap().map(|it| it.unwrap().path()) {
        let path = |name: &str| release.join(name).to_str().unwrap().to_string();
        let input = std::fs::read(path("input.spvasm")).unwrap();
        rewrite(&["test", &path("forms.rules")], b"").ok().unwrap();
        let output = apply(&[&path("forms.rules"), "--options", &path("options.txt")], &input);
        assert!(output.is_ok() && output == apply(&["/dev/null"], &std::fs::read(path("output.spvasm")).unwrap()));
        // A whole log holds the hash of its result, and fails to replay if that differs.
        let replay = rewrite(&["replay", &path("variant.json"), &path("input.spvasm"), "-o", "-"], b"");
        assert!(replay.status == 0 && replay.stderr.starts_with("120 steps applied"), "{}", replay.stderr);

        let listed = rewrite(&["list", "builtin:", "--format", "json"], b"").json();
        let all = ["rules", "options"].map(|key| listed[key].as_array().unwrap());
        for name in std::fs::read_to_string(path("bundled.txt")).unwrap().split_whitespace() {
            assert!(all.iter().copied().flatten().any(|it| it["name"] == name), "{name} has gone");
        }
    }
}

#[test]
fn a_program_for_the_library_gives_what_it_gave() {
    let folder = project("tests/released/0.2");
    let expected = apply(&["/dev/null"], &std::fs::read(folder.join("output.spvasm")).unwrap()).unwrap();
    assert!(bytes(&program::run(&folder).unwrap()) == expected);
}

/// Each line of `patches.txt` has a patch with its options. The two pages are made from the source.
#[test]
fn patches_builtins_and_the_prelude_keep_their_names() {
    let read = |path: &str| std::fs::read_to_string(project(path)).unwrap();
    for line in read("tests/released/0.2/patches.txt").lines() {
        let mut names = line.split(' ');
        let listed = rewrite(&["list", names.next().unwrap(), "--format", "json"], b"").json();
        assert!(names.all(|name| listed["options"].as_array().unwrap().iter().any(|it| it["name"] == name)), "{line}");
    }
    let reference = read("docs/builtins.md") + &read("docs/prelude.md");
    for name in read("tests/released/0.2/words.txt").split_whitespace() {
        let heads = ["| `", "### `"].map(|start| ["(", "`"].map(|end| format!("\n{start}{name}{end}")));
        assert!(heads.as_flattened().iter().any(|head| reference.contains(head)), "{name} has gone");
    }
}

/// The first release made these logs.
#[test]
fn logs_of_revision_zero_replay_to_the_same_bytes() {
    for log in files_in("tests/logs").iter().filter(|file| file.extension().unwrap() == "json") {
        let input = log.with_extension("spvasm");
        rewrite(&["replay", log.to_str().unwrap(), input.to_str().unwrap(), "-o", "-"], b"").ok().unwrap();
    }
}
