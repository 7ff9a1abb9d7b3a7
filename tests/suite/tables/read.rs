//! Reads `grammar/spirv.txt` and `grammar/opcodes.txt`. Each explains its format.

use std::collections::HashMap;

/// The minor version that stands for "no core version".
const NEVER: u8 = u8::MAX;

#[derive(Default)]
pub struct Grammar {
    pub instructions: Vec<Entry>,
    pub sets: Vec<Set>,
    pub kinds: Vec<Kind>,
}

/// An instruction or an enumerant.
#[derive(Default)]
pub struct Entry {
    pub name: String,
    pub aliases: Vec<String>,
    pub number: u32,
    /// The index of an extended instruction's set.
    pub set: Option<usize>,
    pub operands: Vec<Operand>,
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
    pub since: u8,
    pub until: u8,
    pub class: Option<String>,
    pub row: Option<Row>,
}

pub struct Operand {
    pub kind: String,
    /// The method of `Kind` that makes such an operand.
    pub count: &'static str,
}

pub struct Set {
    /// The name that a module imports, with `*` before the part that is a revision.
    pub import: String,
    pub prefix: String,
}

pub struct Kind {
    pub name: String,
    pub is_mask: bool,
    pub enumerants: Vec<Entry>,
}

#[derive(Clone)]
pub struct Row {
    pub effect: String,
    pub section: Option<String>,
    pub traits: Vec<String>,
}

pub fn read(spirv: &str, opcodes: &str) -> Grammar {
    let mut grammar = Grammar::default();
    for section in spirv.split("\n[").skip(1) {
        let (title, lines) = section.split_once("]\n").expect("a title ends its line");
        let entries = lines.lines().filter(|line| !line.is_empty()).map(Entry::parse);
        match *title.split(' ').collect::<Vec<_>>() {
            ["instructions"] => grammar.instructions.extend(entries),
            ["set", import, prefix] => {
                let set = Set { import: import.into(), prefix: prefix.into() };
                grammar.instructions.extend(entries.map(|entry| entry.in_set(&set, grammar.sets.len())));
                grammar.sets.push(set);
            }
            [category @ ("bits" | "values"), name] => grammar.kinds.push(Kind {
                name: name.into(),
                is_mask: category == "bits",
                enumerants: entries.collect(),
            }),
            _ => panic!("spirv.txt has the unknown section [{title}]"),
        }
    }
    let mut rows = rows(opcodes);
    for entry in &mut grammar.instructions {
        entry.row = [&entry.name].into_iter().chain(&entry.aliases).find_map(|name| rows.remove(name));
    }
    assert!(rows.is_empty(), "opcodes.txt has names that spirv.txt lacks: {:?}", rows.keys());
    grammar
}

impl Entry {
    fn parse(line: &str) -> Entry {
        let mut words = line.split(' ');
        let number = words.next().and_then(|word| word.parse().ok()).expect("an entry starts with its number");
        let mut spellings = words.next().expect("an entry has a name").split('=').map(String::from);
        let name = spellings.next().unwrap_or_default();
        let mut entry = Entry { name, aliases: spellings.collect(), number, until: NEVER, ..Entry::default() };
        let minor = |version: &str| version.strip_prefix("1.").map_or(NEVER, |minor| minor.parse().expect("a version"));
        for word in words {
            let operand = |count| Operand { kind: word.trim_end_matches(['?', '*']).into(), count };
            match word {
                _ if let Some(version) = word.strip_prefix("since:") => entry.since = minor(version),
                _ if let Some(version) = word.strip_prefix("until:") => entry.until = minor(version),
                _ if let Some(class) = word.strip_prefix("class:") => entry.class = Some(class.into()),
                _ if let Some(capability) = word.strip_prefix('+') => entry.capabilities.push(capability.into()),
                _ if word.starts_with("SPV_") => entry.extensions.push(word.into()),
                _ if word.ends_with('?') => entry.operands.push(operand("optional")),
                _ if word.ends_with('*') => entry.operands.push(operand("many")),
                _ => entry.operands.push(operand("one")),
            }
        }
        entry
    }

    fn in_set(mut self, set: &Set, index: usize) -> Entry {
        self.set = Some(index);
        for name in [&mut self.name].into_iter().chain(&mut self.aliases) {
            *name = format!("{}.{name}", set.prefix);
        }
        // A later revision of a non-semantic set may add operands, which are ids like all its others.
        if set.import.starts_with("NonSemantic.") && self.operands.last().is_none_or(|last| last.count != "many") {
            self.operands.push(Operand { kind: "IdRef".into(), count: "many" });
        }
        self
    }
}

/// The row of each opcode, by its name.
fn rows(text: &str) -> HashMap<String, Row> {
    let mut rows = HashMap::new();
    for line in text.replace("\n    ", " ").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (head, names) = line.split_once(": ").expect("a row has a colon");
        let mut words = head.split(' ').map(String::from).peekable();
        let effect = words.next().unwrap_or_default();
        let section = words.next_if(|word| word.starts_with("in:")).map(|word| word["in:".len()..].into());
        let row = Row { effect, section, traits: words.collect() };
        for name in names.split(' ') {
            assert!(rows.insert(name.into(), row.clone()).is_none(), "opcodes.txt has {name} twice");
        }
    }
    rows
}
