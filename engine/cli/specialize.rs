//! `rewrite specialize`.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use miette::{Report, Result, bail, miette};

use super::apply::{self, Job, attempt};
use super::arguments::{Apply, Common, Specialize};
use super::console::{Console, Stream};
use super::summary::Outcome;
use super::{Status, in_parallel, inputs, outputs, rules};
use crate::analysis::Db;
use crate::drivers::diff::Size;
use crate::drivers::specialize::{Unspecialized, variant};
use crate::files::{self, is_standard, reason};
use crate::language::Purpose;
use crate::specializing::{Setting, Settings, Template};
use crate::text;

const MAX_LIST_BYTES: usize = 1 << 26;

/// One that is to be made.
struct Variant {
    name: String,
    settings: Result<Settings, String>,
    output: PathBuf,
}

pub fn run(arguments: &Specialize, common: &Common, console: &Console) -> Result<Status> {
    let optimiser = PathBuf::from("builtin:opt");
    let program =
        ManuallyDrop::new(rules::compile([&optimiser].into_iter().chain(&arguments.rules), Purpose::Running, console)?);
    let selection = rules::select(&program, common)?;
    let module = inputs::read_module(&arguments.input, common.target_env)?.module;
    let (size, variants) = (Size::of(&module), variants(arguments)?);
    let template = Template::new(Db::new(module, common.target_env));
    let applying = Apply { strict: arguments.strict, validation: arguments.validation.clone(), ..Apply::default() };
    let job = Job::new(&selection, &applying, common);
    let make = |Variant { name, settings, output }: &Variant, outcome: &mut Outcome| {
        let failed = |cause: Report| cause.wrap_err(format!("can't specialise `{name}`"));
        let settings = settings.as_ref().map_err(|why| failed(miette!("{why}")))?;
        let made = variant(&template, settings, common.target_env);
        if let Err(Unspecialized::Invalid(_)) = made {
            outcome.status = Status::No;
        }
        let again = || Ok(variant(&template, settings, common.target_env)?.module);
        if let Some(module) = apply::rewrite(made.map_err(|it| failed(it.into()))?, &again, &job, outcome)? {
            outputs::write_module(output, &module)?;
            outcome.output = Some(outputs::display(output));
        }
        outcome.before = size;
        Ok(())
    };
    let mut outcomes = in_parallel(&variants, common.jobs, &console.progress(variants.len() as u64), |variant| {
        let mut outcome = Outcome::new(variant.name.clone());
        attempt(&mut outcome, |outcome| make(variant, outcome));
        outcome
    })?;
    let stream = if is_standard(&arguments.output) { Stream::Aside } else { Stream::Answer };
    Ok(apply::report(&program, &mut outcomes, false, stream, console))
}

fn variants(arguments: &Specialize) -> Result<Vec<Variant>> {
    let (name, output) = (inputs::display(&arguments.input), &arguments.output);
    let setting = |(constant, value): (&str, &str)| Setting::Text { constant: constant.into(), value: value.into() };
    let shared = || arguments.constant.iter().map(|(constant, value)| setting((constant, value)));
    let settings =
        |own: Vec<Setting>| Settings { values: shared().chain(own).collect(), keeps_others: arguments.keep_others };
    let Some(list) = &arguments.variants else {
        return Ok(vec![Variant { name, settings: Ok(settings(Vec::new())), output: output.clone() }]);
    };
    if is_standard(output) || output.exists() && !output.is_dir() {
        bail!("with `--variants` the output must be a directory, and `{}` is not", output.display());
    }
    let bytes =
        files::read(list, MAX_LIST_BYTES).map_err(|it| miette!("can't read `{}`: {}", list.display(), reason(&it)))?;
    std::fs::create_dir_all(output).map_err(|it| miette!("can't make `{}`: {}", output.display(), reason(&it)))?;
    let stem = arguments.input.file_stem().filter(|_| !is_standard(&arguments.input)).unwrap_or("variant".as_ref());
    let of_line = |(number, line): (usize, &str)| {
        let pair = |word: &str| {
            word.split_once('=').map(setting).ok_or_else(|| format!("`{word}` must have the form ID=VALUE"))
        };
        Variant {
            name: format!("{name} for {}:{}", list.display(), number + 1),
            settings: line.split_whitespace().map(pair).collect::<Result<_, _>>().map(settings),
            output: output.join(Path::new(stem).with_added_extension(format!("{number}.spv"))),
        }
    };
    let variants = Vec::from_iter(text::decode(&bytes).lines().enumerate().map(of_line));
    if variants.is_empty() {
        bail!("`{}` is empty; each line must have the ID=VALUE pairs of one variant", list.display());
    }
    Ok(variants)
}
