//! Files as build systems, compilers and terminals have them.

use std::fs::File;
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::support::*;

const SHIFT: &str = "rule shift: OpDecorate(%v, Binding, $n) => OpDecorate(%v, Binding, $n + 10)";

fn shifted(scratch: &Scratch, module: &[u8]) -> Vec<u8> {
    apply(&[&scratch.write("shift.rules", SHIFT)], module).unwrap()
}

#[cfg(unix)]
#[test]
fn a_file_that_is_reached_twice_is_patched_once() {
    for inputs in ["real/a.spv real/../real/a.spv", "real real/a.spv", "real link.spv", "real/a.spv linked/a.spv"] {
        let scratch = Scratch::new();
        let once = shifted(&scratch, &example());
        scratch.write("real/a.spv", example());
        std::os::unix::fs::symlink("real/a.spv", scratch.path("link.spv")).unwrap();
        std::os::unix::fs::symlink("real", scratch.path("linked")).unwrap();
        let arguments = format!("apply shift.rules {inputs} --in-place -j 1");
        scratch.rewrite(&Vec::from_iter(arguments.split(' '))).ok().unwrap();
        assert!(scratch.read("real/a.spv") == once, "{inputs}");
    }
}

#[cfg(unix)]
#[test]
fn a_search_names_the_modules_that_it_passes_over() {
    let scratch = Scratch::new();
    ["all/a.spirv", "all/b.SPV", "all/c.bin", "other/d.spv"].iter().for_each(|name| _ = scratch.write(name, example()));
    scratch.write("all/notes.txt", "no module");
    std::os::unix::fs::symlink("../other", scratch.path("all/linked")).unwrap();
    let run = scratch.rewrite(&["apply", "builtin:polyfill", "all", "-o", "out", "-q"]);
    assert!(run.status == 0 && run.stderr.contains("passed over `all/c.bin` and 1 more"), "{}", run.stderr);
    assert!(scratch.files().ends_with(&["out/a.spirv".into(), "out/b.SPV".into()]), "{:?}", scratch.files());
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_that_cannot_be_written_is_a_failure() {
    for arguments in [
        "check examples/blur/blur.spvasm --format json",
        "find OpLoad examples/blur/blur.spvasm",
        "apply builtin:polyfill examples/blur/blur.spvasm --diff",
        "apply builtin:polyfill examples/blur/blur.spvasm -o -",
        "list builtin:polyfill",
        "completions bash",
        "man",
    ] {
        let ended = command(arguments.split(' ')).stdout(File::create("/dev/full").unwrap()).output().unwrap();
        let said = String::from_utf8_lossy(&ended.stderr);
        assert!(ended.status.code() == Some(2) && said.contains("can't write"), "{arguments}: {said}");
    }
}

#[cfg(unix)]
#[test]
fn make_and_ninja_read_each_name_of_a_depfile() {
    for name in ["plain", "a b", "a#b", "a$b", "a:b", "a%b", "(a)b", "a+b,c@d!{e}~", "größe"] {
        let (scratch, input, output) = (Scratch::new(), format!("{name}.spv"), name.replace('%', "") + ".out");
        let path = scratch.write(&input, example());
        scratch.rewrite(&["apply", "builtin:polyfill", &input, "-o", &output, "--depfile", "out.d"]).ok().unwrap();
        scratch.write("Makefile", "include out.d\n%.out:\n\ttouch built\n");
        let target = output.replace('$', "$$").replace(' ', "$ ").replace(':', "$:");
        let rule = "rule make\n command = touch built\n depfile = out.d\n generator = 1";
        scratch.write("build.ninja", format!("{rule}\nbuild {target}: make\n"));
        let hour = Duration::from_secs(3600);
        for (changed, is_stale) in [(SystemTime::now() - hour, false), (SystemTime::now() + hour, true)] {
            File::open(&path).unwrap().set_modified(changed).unwrap();
            for tool in ["make", "ninja"] {
                let plan = run(Command::new(tool).arg("-n").current_dir(scratch.path("")), b"");
                let is_right = plan.status == 0 && plan.text().contains("touch built") == is_stale;
                assert!(is_right, "{tool} on {name}: {}{}", plan.text(), plan.stderr);
            }
        }
    }
}

#[cfg(unix)]
#[test]
fn a_name_that_a_depfile_cannot_hold_is_refused_before_anything_is_written() {
    let inputs = ["a=b", "a;b", "a|b", "a*b", "a?b", "a[b]", "a\\b", "a\tb", "a\nb", "a'b", "a(b)", "a:", "a "];
    for (input, output) in inputs.map(|name| (name, "out")).into_iter().chain([("in", "a%b"), ("in", "~a")]) {
        let scratch = Scratch::new();
        scratch.write(input, example());
        let run = scratch.rewrite(&["apply", "builtin:polyfill", input, "-o", output, "--depfile", "out.d"]);
        assert!(run.status == 2 && run.stderr.contains("a depfile can't hold"), "{input} {output}: {}", run.stderr);
        assert_eq!(scratch.files(), [input]);
    }
}

#[test]
fn lists_of_words_are_read_and_keep_their_form() {
    let scratch = Scratch::new();
    let source = std::fs::read_to_string(project("tests/shaders/particles.comp")).unwrap();
    let compiled = |flags: &[&str]| glslang(&source, "comp", "vulkan1.0", flags);
    let (binary, header) = (compiled(&[]), String::from_utf8(compiled(&["--vn", "code"])).unwrap());
    let list = Vec::from_iter(words(&binary).iter().map(|word| format!("{word:#010x}")));
    let expected = shifted(&scratch, &binary);
    for text in [
        String::from_utf8(compiled(&["-x"])).unwrap(),
        header,
        // The first two are glslc's `-mfmt=num` and `-mfmt=c`.
        list.join(",") + "\n",
        format!("{{{}}}\n", list.join(",\n")),
        format!("#define MAGIC 0x07230203\nuint32_t code[] = {{ {} }};\n", list.join(", ")),
        format!(
            "/* 0x0 */ static const uint32_t code[{}] = {{\r\n{}u, // end\r\n}};\r\n",
            list.len(),
            list.join("u, ")
        ),
    ] {
        assert!(shifted(&scratch, text.as_bytes()) == expected, "{text:.200}");
        scratch.write("code.h", &text);
        scratch.rewrite(&["apply", "shift.rules", "code.h", "--in-place"]).ok().unwrap();
        let patched = String::from_utf8(scratch.read("code.h")).unwrap();
        assert!(apply(&["/dev/null"], patched.as_bytes()).unwrap() == expected, "{patched:.200}");
        assert_eq!(patched.split("0x07230203").next(), text.split("0x07230203").next());
    }
    let header = format!("uint32_t code[{}] = {{ {} }};", list.len(), list.join(", "));
    scratch.rewrite(&["apply", "builtin:opt", &scratch.write("code.h", header), "-o", "less.h"]).ok().unwrap();
    let length = apply(&["builtin:opt"], &binary).unwrap().len() / 4;
    assert!(scratch.read("less.h").starts_with(format!("uint32_t code[{length}] = ").as_bytes()));
}

#[test]
fn a_header_is_not_left_with_a_stale_length() {
    let list = Vec::from_iter(words(&example()).iter().map(|word| format!("{word:#010x}")));
    for length in [list.len().to_string(), format!("{:#x}u", 4 * list.len())] {
        let scratch = Scratch::new();
        let header = format!("uint32_t code[] = {{ {} }};\nsize_t length = {length};\n", list.join(", "));
        let run = scratch.rewrite(&["apply", "builtin:opt", &scratch.write("code.h", &header), "--in-place"]);
        assert!(run.status == 2 && run.stderr.contains("line 2 of"), "{}", run.stderr);
        assert!(scratch.read("code.h") == header.as_bytes());
        scratch.rewrite(&["apply", &scratch.write("shift.rules", SHIFT), "code.h", "--in-place"]).ok().unwrap();
    }
}

#[test]
fn assembly_becomes_a_binary_under_any_other_name() {
    let scratch = Scratch::new();
    scratch.rewrite(&["apply", "/dev/null", &scratch.write("a.txt", disassemble(&example(), &[])), "-o", "b.txt"]);
    assert_eq!(scratch.read("b.txt")[..4], example()[..4]);
}

#[test]
fn padding_and_colours_are_left_out() {
    let copy = |bytes: &[u8]| apply(&["/dev/null"], bytes).unwrap();
    for zeros in [1, 4, 7, 64] {
        assert!(copy(&[example(), vec![0; zeros]].concat()) == example(), "{zeros}");
    }
    let coloured = disassemble(&example(), &["--color"]);
    assert!(coloured.contains('\x1b'));
    assert_eq!(copy(coloured.as_bytes()), copy(disassemble(&example(), &[]).as_bytes()));
    let string = "OpCapability Shader OpMemoryModel Logical GLSL450 OpSourceExtension \"\x1b[31m\"";
    assert_eq!(copy(string.as_bytes())[20..], assemble(string.as_bytes(), "spv1.0")[20..]);
}

#[cfg(unix)]
#[test]
fn control_characters_are_printed_as_escapes() {
    let (scratch, nasty) = (Scratch::new(), "\x1b[2J\x07\u{9b}");
    scratch
        .write("in.spvasm", format!("OpCapability Shader OpMemoryModel Logical GLSL450 OpSourceExtension \"{nasty}\""));
    scratch.write("bad.spvasm", format!("OpCapability Shadr ; {nasty}"));
    scratch.write("tell.rules", "check tell: OpSourceExtension($text) => warning \"{$text}\"");
    scratch.write("drop.rules", format!("/// {nasty}\nrule drop: OpSourceExtension => remove"));
    for arguments in [
        "find OpSourceExtension in.spvasm",
        "find OpSourceExtension in.spvasm --format json",
        "check in.spvasm -r tell.rules",
        "apply drop.rules in.spvasm --diff",
        "apply drop.rules bad.spvasm",
        &format!("apply drop.rules {nasty}.spv"),
        "list drop.rules",
    ] {
        let run = scratch.rewrite(&Vec::from_iter(arguments.split(' ')));
        let printed = run.text() + &run.stderr;
        assert!(printed.contains("[2J") && !printed.contains(['\x1b', '\x07', '\u{9b}']), "{arguments:?}: {printed:?}");
    }
}
