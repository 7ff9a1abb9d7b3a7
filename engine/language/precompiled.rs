//! Separate compilation of the bundled rules.
//!
//! The build script compiles them all as one program, and stores each file as a *unit*. The invariant: a source is
//! linked in place of being compiled only if it has a unit's text, and each file that it uses is linked as the unit
//! that this one used. So linking gives the same program as compiling, wherever the text has come from.

use std::borrow::Cow;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::options::OptionDeclaration;
use super::program::{Function, Helper, Program, Rule};
use super::records::RecordDeclaration;
use super::source::{Origin, Source};
use super::syntax::{File, ItemKind};
use crate::bundle;

/// A compiled file. Its parts are decoded when they are linked.
#[derive(Serialize, Deserialize)]
pub struct Unit {
    text: Text,
    /// The paths in its `use`s.
    #[serde(borrow)]
    pub paths: Vec<&'static str>,
    /// The units that it uses.
    uses: Vec<usize>,
    /// The unit that runs its `simplify` rules backwards.
    reversed: Option<usize>,
    declarations: &'static [u8],
    rules: &'static [u8],
}

#[derive(Serialize, Deserialize)]
enum Text {
    /// By its place among the bundled files.
    Written(usize),
    Reversed(&'static [u8]),
}

/// What a unit declares, each with the index that the code of the units knows it by.
#[derive(Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static, 'static: 'de"))]
pub struct Declarations {
    pub options: Vec<(usize, OptionDeclaration)>,
    pub facts: Vec<(usize, String)>,
    pub records: Vec<RecordDeclaration>,
    pub helpers: Vec<(usize, Helper)>,
    pub functions: Vec<(usize, Function)>,
}

/// There are none while the build script makes them.
static UNITS: LazyLock<Vec<Unit>> =
    LazyLock::new(|| if bundle::UNITS.is_empty() { Vec::new() } else { decode(bundle::UNITS) });

fn decode<T: Deserialize<'static>>(bytes: &'static [u8]) -> T {
    postcard::from_bytes(bytes).expect("this build has encoded it")
}

pub fn unit(number: usize) -> &'static Unit {
    &UNITS[number]
}

/// The number of the unit with a source's text.
pub fn find(source: &Source) -> Option<usize> {
    let text = source.text.as_bytes();
    UNITS.iter().position(|unit| {
        let (origin, own) = match unit.text {
            Text::Written(file) => (Origin::Written, bundle::files()[file].1.as_bytes()),
            Text::Reversed(own) => (Origin::Reversed, own),
        };
        origin == source.origin && (std::ptr::eq(own, text) || own == text)
    })
}

/// Takes its unit from each source that uses other files than the unit did.
pub fn drop_mismatches(sources: &[Source], units: &mut [Option<usize>]) {
    let differs = |source: &Source, number: usize, units: &[Option<usize>]| {
        source.uses.iter().map(|&used| units.get(used).copied().flatten()).ne(unit(number)
            .uses
            .iter()
            .copied()
            .map(Some))
    };
    while let Some(index) =
        (0..sources.len()).find(|&it| units[it].is_some_and(|number| differs(&sources[it], number, units)))
    {
        units[index] = None;
    }
}

impl Unit {
    pub fn declarations(&self) -> Declarations {
        decode(self.declarations)
    }

    pub fn rules(&self) -> Vec<Rule> {
        decode(self.rules)
    }

    /// The text of its `simplify` rules, backwards.
    pub fn reversed(&self) -> Option<Cow<'static, str>> {
        let Text::Reversed(text) = unit(self.reversed?).text else { return None };
        Some(String::from_utf8_lossy(text))
    }
}

/// The units of a program whose sources are all bundled, with what each file `use`s and which facts it declares.
#[allow(dead_code, reason = "the build script calls it")]
pub fn encode(program: Program, files: &[File]) -> Vec<u8> {
    fn leak(value: &impl Serialize) -> &'static [u8] {
        postcard::to_allocvec(value).expect("compiled rules hold no instruction of a module").leak()
    }
    let Program { sources, rules, options, helpers, functions, facts, records, .. } = program;
    let mut declared = Vec::from_iter(sources.iter().map(|_| Declarations::default()));
    for (index, option) in options.into_iter().enumerate() {
        option
            .span
            .into_iter()
            .zip([option])
            .for_each(|(span, option)| declared[span.file].options.push((index, option)));
    }
    records.into_iter().for_each(|it| declared[it.span.file].records.push(it));
    helpers.into_iter().enumerate().for_each(|(index, it)| declared[it.span.file].helpers.push((index, it)));
    functions.into_iter().enumerate().for_each(|(index, it)| declared[it.span.file].functions.push((index, it)));
    let unit = |(number, ((source, file), mut declared)): (usize, ((&Source, &File), Declarations))| {
        let is_declared = |name: &String| {
            file.items.iter().any(|it| matches!(it.kind, ItemKind::Fact { .. }) && it.name.text == *name)
        };
        declared.facts = facts.iter().cloned().enumerate().filter(|(_, name)| is_declared(name)).collect();
        let place = bundle::files().iter().position(|&(_, text)| text == source.text);
        Unit {
            text: place.map_or_else(|| Text::Reversed(source.text.as_bytes().to_vec().leak()), Text::Written),
            paths: file.uses().map(|(path, _)| &*String::from(path).leak()).collect(),
            uses: source.uses.clone(),
            reversed: sources.iter().position(|it| it.origin == Origin::Reversed && it.uses[0] == number),
            declarations: leak(&declared),
            rules: leak(&Vec::from_iter(rules.iter().filter(|rule| rule.span.file == number))),
        }
    };
    leak(&Vec::from_iter(sources.iter().zip(files).zip(declared).enumerate().map(unit))).to_vec()
}
