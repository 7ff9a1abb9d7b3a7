//! What is expected of any program on the command line.

use std::process::{Command, Stdio};

use crate::support::*;

#[test]
fn it_describes_itself() {
    let said = |arguments: &[&str]| String::from_utf8(rewrite(arguments, b"").ok().unwrap()).unwrap();
    assert_eq!(said(&["--version"]), format!("rewrite {}\n", env!("CARGO_PKG_VERSION")));
    for name in
        ["apply", "find", "check", "fuzz", "replay", "shrink", "compare", "test", "prove", "list", "hash", "fmt"]
    {
        assert!(
            said(&[name, "--help"]).contains(&format!("rewrite {name} "))
                && said(&[name, "--help"]).contains("Example")
        );
        assert!(said(&["man"]).contains(&format!("REWRITE {}", name.to_uppercase())));
    }
    assert!(
        ["bash", "zsh", "fish", "powershell"].iter().all(|shell| said(&["completions", shell]).contains("depfile"))
    );
    run(Command::new("bash").arg("-n"), said(&["completions", "bash"]).as_bytes()).ok().unwrap();
}

#[test]
fn pipes_get_no_colour_and_may_close() {
    let example = "examples/blur/blur.spvasm";
    let run = rewrite(&["apply", "builtin:", example, "gone.spv", "--diff"], b"");
    assert!(run.text().contains("\n+ ") && !(run.text() + &run.stderr).contains('\x1b'));
    for arguments in [&["list", "builtin:"][..], &["man"], &["apply", "builtin:", example, "-q", "-o", "-"]] {
        let mut child = command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments:?}");
    }
}

#[test]
fn cmake_builds_again_when_a_used_file_changes() {
    let scratch = Scratch::new();
    for file in files_in("examples/cmake").into_iter().chain(files_in("examples/blur")) {
        let name = file.strip_prefix(project("examples")).unwrap().display();
        scratch.write(&format!("my project/{name}"), std::fs::read(&file).unwrap());
    }
    let cmake = |arguments: &[&str]| {
        run(Command::new("cmake").args(arguments).current_dir(scratch.path("")), b"").ok().unwrap()
    };
    cmake(&["-S", "my project/cmake", "-B", "build", concat!("-DREWRITE=", env!("CARGO_BIN_EXE_rewrite"))]);
    let built = || {
        cmake(&["--build", "build"]);
        (
            disassemble(&scratch.read("build/blur.spv"), &[]),
            std::fs::metadata(scratch.path("build/blur.spv")).unwrap().modified().unwrap(),
        )
    };
    let first = built();
    assert!(first.0.contains("Binding 8") && built() == first);
    scratch.write("my project/cmake/layout.rules", "def first_binding = 40");
    assert!(built().0.contains("Binding 40"));
}

/// A limit on the size of files kills the program in the middle of a write, or else fails that as a full disk does.
#[cfg(unix)]
#[test]
fn a_kill_or_a_full_disk_leaves_each_file_whole() {
    let small = assemble(b"OpCapability Shader OpMemoryModel Logical GLSL450 %unused = OpTypeVoid", "vulkan1.0");
    for (prelude, status) in [("", None), ("trap '' XFSZ;", Some(2))] {
        let scratch = Scratch::new();
        scratch.write("a.spv", &small);
        scratch.write("b.spv", example());
        let script = format!("{prelude} ulimit -f 1; exec \"$0\" apply builtin:opt . --in-place -j 1");
        let mut shell = Command::new("bash");
        let ended =
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_rewrite")]).current_dir(scratch.path("")).output().unwrap();
        assert_eq!(ended.status.code(), status);
        assert_eq!(
            [scratch.read("a.spv"), scratch.read("b.spv")],
            [apply(&["builtin:opt"], &small).unwrap(), example()]
        );
        assert!(status.is_none() || scratch.files().len() == 2);
    }
}

#[test]
fn logs_and_options_are_read_as_people_save_them() {
    let scratch = Scratch::new();
    scratch.write("my shader.spv", example());
    scratch.rewrite(&["fuzz", "my shader.spv", "-o", "v.spv", "--steps", "20"]).ok().unwrap();
    let (log, options) = (String::from_utf8(scratch.read("v.spv.json")).unwrap(), "// Größe\nint_div_mod\t= false");
    let expected = apply(&["builtin:polyfill", "--set", "int_div_mod=false"], &example());
    let marked = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide = |text: &str| marked(text).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for save in [&(|text: &str| marked(text).into_bytes()) as &dyn Fn(&str) -> Vec<u8>, &wide] {
        let replay = ["replay", &scratch.write("my log.json", save(&log)), "my shader.spv", "-o", "-"];
        assert_eq!(scratch.rewrite(&replay).ok(), Ok(scratch.read("v.spv")));
        assert_eq!(
            apply(&["builtin:polyfill", "--options", &scratch.write("options", save(options))], &example()),
            expected
        );
    }
}
