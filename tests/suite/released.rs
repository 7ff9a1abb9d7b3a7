//! What users have stored with a release gives the same in every later one. Never change the files of `tests/released`.

use crate::support::*;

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

/// The first release made these logs.
#[test]
fn logs_of_revision_zero_replay_to_the_same_bytes() {
    for log in files_in("tests/logs").iter().filter(|file| file.extension().unwrap() == "json") {
        let input = log.with_extension("spvasm");
        rewrite(&["replay", log.to_str().unwrap(), input.to_str().unwrap(), "-o", "-"], b"").ok().unwrap();
    }
}
