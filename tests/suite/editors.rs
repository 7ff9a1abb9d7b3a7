//! `rewrite fmt`, `rewrite lsp` and the TextMate grammar.

use serde_json::{Value, json};

use crate::support::*;

fn formatted(text: &str) -> String {
    String::from_utf8(rewrite(&["fmt", "-"], text.as_bytes()).ok().unwrap()).unwrap()
}

#[test]
fn our_own_rules_are_formatted() {
    rewrite(&["fmt", "--check", "rules", "examples", "bindings/layer"], b"").ok().unwrap();
}

#[test]
fn formatting_sets_spaces_keeps_comments_and_then_rests() {
    let messy = "\n\n// Größe \n\n\n  /// Doc.\nrule   a :OpIAdd< u32 > ( %x ,$c )if $c<-1&&! single_use(%x)// why\n\t=>{\n%y=OpNot(%x) ;\n\
                 // within\n[%y for _ in 0 .. $c % 2] [0]\n  } def  b( %r )=f(%r .. , \"a  b\")";
    let clean = "// Größe\n\n/// Doc.\nrule a: OpIAdd<u32>(%x, $c) if $c < -1 && !single_use(%x) // why\n    => {\n        %y = OpNot(%x);\n        \
                 // within\n        [%y for _ in 0..$c % 2][0]\n    }\ndef b(%r) = f(%r.., \"a  b\")\n";
    assert_eq!((formatted(messy), formatted(clean)), (clean.into(), clean.into()));
    assert_eq!(formatted(&messy.replace('\n', "\r\n")), clean.replace('\n', "\r\n"));

    let long = formatted(&format!("rule a: OpNot(%x) if {} true => %x", "is_integer(%x) && ".repeat(20)));
    assert!(long.lines().all(|line| line.len() <= 120) && formatted(&long) == long, "{long}");
}

#[test]
fn formatting_leaves_a_file_with_errors_alone() {
    let scratch = Scratch::new();
    scratch.write("a/good.rules", "def  x = 1");
    scratch.write("a/broken.rules", "def  x = (");
    assert_eq!(scratch.rewrite(&["fmt", "--check", "a/good.rules"]).status, 1);
    assert_eq!(scratch.rewrite(&["fmt", "a"]).status, 2);
    assert_eq!([scratch.read("a/good.rules"), scratch.read("a/broken.rules")], [&b"def x = 1\n"[..], b"def  x = ("]);
}

/// Sends messages as an editor frames them. Gives the exit status and the replies.
fn serve(messages: &[Value]) -> (i32, Vec<Value>) {
    let frame = |message: &Value| {
        let mut message = message.clone();
        message["jsonrpc"] = "2.0".into();
        format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len())
    };
    let run = rewrite(&["lsp"], messages.iter().map(frame).collect::<String>().as_bytes());
    let parse = |frame: &str| serde_json::from_str(frame.split_once("\r\n\r\n").unwrap().1).unwrap();
    (run.status, run.text().split("Content-Length: ").skip(1).map(parse).collect())
}

/// A message that suits each step of the life cycle.
fn message(method: &str) -> Value {
    let document = json!({ "uri": "untitled:a", "text": "" });
    let mut message = json!({ "method": method, "params": { "capabilities": {}, "textDocument": document } });
    if !matches!(method, "initialized" | "exit" | "textDocument/didOpen") {
        message["id"] = method.into();
    }
    message
}

/// Gives all that comes back after the handshake.
fn converse(messages: &[Value]) -> Vec<Value> {
    let (start, end) = (["initialize", "initialized"].map(message), ["shutdown", "exit"].map(message));
    let (status, mut replies) = serve(&[&start, messages, &end].concat());
    assert_eq!(status, 0);
    replies.split_off(1)
}

#[test]
fn the_server_follows_the_life_cycle() {
    // A reply with no error has the code 0.
    for (methods, codes, status) in [
        ("initialize initialized shutdown exit", &[0, 0][..], 0),
        ("initialize initialized exit", &[0], 1),
        ("exit", &[], 1),
        ("textDocument/hover textDocument/didOpen initialize initialized shutdown exit", &[-32002, 0, 0], 0),
        ("initialize initialized initialize shutdown exit", &[0, -32600, 0], 0),
        ("initialize initialized shutdown textDocument/hover textDocument/didOpen exit", &[0, 0, -32600], 0),
    ] {
        let (ended, replies) = serve(&Vec::from_iter(methods.split(' ').map(message)));
        let answered = Vec::from_iter(replies.iter().map(|it| it["error"]["code"].as_i64().unwrap_or(0)));
        assert_eq!((&answered[..], ended), (codes, status), "{methods}");
    }
}

fn request_at(uri: &str, method: &str, line: u32, character: u32) -> Value {
    let (position, context) = (json!({ "line": line, "character": character }), json!({ "includeDeclaration": true }));
    let params = json!({ "textDocument": { "uri": uri }, "position": position, "context": context });
    json!({ "id": 1, "method": format!("textDocument/{method}"), "params": params })
}

#[test]
fn the_server_answers_an_editor() {
    let scratch = Scratch::new();
    scratch.write("my rules/common.rules", "/// The neutral one.\ndef neutral = 1\n");
    let uri = format!("file://{}", scratch.path("my%20rules/a.rules"));
    let document = json!({ "uri": uri });
    let text = "use \"common\"\nsimplify one:  OpIMul(%x, neutral) if lanes(%x) > 0 => %x\n";
    let at = |method, line, character| request_at(&uri, method, line, character);
    let change = |text: &str| json!({ "method": "textDocument/didChange", "params": { "textDocument": document, "contentChanges": [{ "text": text }] } });
    let replies = converse(&[
        json!({ "method": "textDocument/didOpen", "params": { "textDocument": { "uri": uri, "text": text } } }),
        at("hover", 1, 17),
        at("hover", 1, 28),
        at("hover", 1, 40),
        at("definition", 1, 28),
        at("definition", 1, 56),
        at("formatting", 0, 0),
        change("check a: OpName(_, \"😀\") | OpIAd => error \"GLSL.P Bindi single\""),
        at("completion", 0, 32),
        at("completion", 0, 49),
        at("completion", 0, 55),
        at("completion", 0, 62),
        at("rename", 0, 0),
        at("hover", 99, 99),
    ]);
    let result = |index: usize| &replies[index]["result"];
    assert_eq!(replies[0]["params"], json!({ "uri": uri, "diagnostics": [] }));
    for (index, said) in [(1, "OpIMul<TYPE>(IdRef, IdRef)"), (2, "The neutral one."), (3, "The number of lanes.")] {
        assert!(result(index)["contents"]["value"].as_str().unwrap().contains(said), "{}", result(index));
    }
    assert!(result(4)["uri"].as_str().unwrap().ends_with("/my%20rules/common.rules"));
    assert_eq!(result(4)["range"]["start"], json!({ "line": 1, "character": 4 }));
    assert_eq!(result(5)["range"]["start"], json!({ "line": 1, "character": 22 }));
    assert_eq!(result(6)[0]["newText"], text.replace("  ", " "));
    let problem = &replies[7]["params"]["diagnostics"][0];
    assert!(problem["message"].as_str().unwrap().contains("did you mean `OpIAdd`?"), "{problem}");
    assert_eq!(problem["range"]["start"]["character"], 27);
    for (index, name) in [(8, "OpIAdd"), (9, "GLSL.Pow"), (10, "Binding"), (11, "single_use")] {
        assert!(result(index)["items"].as_array().unwrap().iter().any(|it| it["label"] == name), "{}", result(index));
    }
    assert_eq!((&replies[12]["error"]["code"], result(13)), (&json!(-32601), &Value::Null));
}

#[test]
fn the_server_goes_by_what_is_around_a_place() {
    let text =
        "use \"builtin:prelude\"\nrule a: OpVariable<%T>(Fun) if pointee(%other) == %T // %T\n=> OpBitcast<v3>(lane(%o";
    let at = |method, line, character| request_at("file:///a.rules", method, line, character);
    let replies = converse(&[
        json!({ "method": "textDocument/didOpen", "params": { "textDocument": { "uri": "file:///a.rules", "text": text } } }),
        at("completion", 1, 26),
        at("completion", 2, 24),
        at("completion", 2, 14),
        at("completion", 0, 16),
        at("signatureHelp", 1, 24),
        at("signatureHelp", 2, 24),
        at("references", 1, 20),
        at("definition", 1, 33),
        at("references", 1, 33),
    ]);
    let result = |index: usize| &replies[index]["result"];
    let labels = |index| {
        Vec::from_iter(result(index)["items"].as_array().unwrap().iter().map(|it| it["label"].as_str().unwrap()))
    };
    assert_eq!([labels(1), labels(2), labels(4)], [["Function"], ["%other"], ["builtin:prelude"]]);
    assert!(labels(3).contains(&"v3f32"));
    let signature = &result(5)["signatures"][0];
    assert_eq!(signature["label"], "OpVariable<TYPE>(StorageClass, IdRef?)");
    assert_eq!(signature["parameters"], json!([{ "label": [17, 29] }, { "label": [31, 37] }]));
    assert!(result(6)["signatures"][0]["label"].as_str().unwrap().starts_with("def lane(%x, $n)"));
    assert_eq!(result(7).as_array().unwrap().len(), 2);
    assert!(result(8)["uri"].as_str().unwrap().ends_with("/prelude.rules"));
    assert_eq!(
        result(9).as_array().unwrap().iter().map(|it| &it["uri"]).collect::<Vec<_>>(),
        [&result(8)["uri"], &json!("file:///a.rules")]
    );
}

#[test]
fn the_editors_grammar_knows_every_keyword() {
    let read = |name| std::fs::read_to_string(project(name)).unwrap();
    let grammar: Value = serde_json::from_str(&read("grammar/rules.tmLanguage.json")).unwrap();
    let patterns = grammar["patterns"].as_array().unwrap().iter().filter_map(|it| it["match"].as_str());
    let patterns = Vec::from_iter(patterns.map(|it| fancy_regex::Regex::new(it).unwrap()));
    let syntax = read("grammar/rules.pest");
    let lists = &syntax[syntax.find("\nkeyword ").unwrap()..syntax.find("\n// These two").unwrap()];
    for word in
        lists.split('"').skip(1).step_by(2).chain(["let", "record", "OpIAdd", "GLSL.Pow", "v4f32", "%x", "$c", "0.5"])
    {
        let knows =
            |it: &fancy_regex::Regex| it.find(&format!("{word} name")).unwrap().is_some_and(|it| it.start() == 0);
        assert!(patterns.iter().any(knows), "{word}");
    }
}
