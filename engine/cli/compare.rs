//! `rewrite compare`.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use miette::{Result, bail, miette};
use serde_json::{Value, json};

use super::arguments::{Common, Compare};
use super::console::Console;
use super::device::lock;
use super::validator::Validator;
use super::vulkan::Device;
use super::{Status, guarded, in_parallel, inputs};
use crate::drivers::compare::{Agreement, Comparison, Coverage, Difference, Settings, Share, compare};
use crate::language::options::FAST_MATH;
use crate::running::Input;
use crate::spirv::Constant;
use crate::text::counted;

/// JSON lists all the inputs.
const INPUTS_SHOWN: usize = 40;

struct Outcome {
    status: Status,
    text: String,
    json: Value,
}

pub fn run(arguments: &Compare, common: &Common, console: &Console) -> Result<Status> {
    if !arguments.tolerance.is_finite() || arguments.tolerance < 0.0 {
        bail!("the tolerance must be a number that is not negative");
    }
    let Compare { runs, max_steps, tolerance, .. } = *arguments;
    let fast_math = common.set.iter().any(|(name, value)| name == FAST_MATH && value == "true");
    let settings = Settings {
        seed: common.seed,
        runs: runs.get(),
        step_limit: max_steps,
        tolerance,
        fast_math,
        ignored: &arguments.ignore,
    };
    let pairs = pairs(&arguments.first, &arguments.second, console)?;
    let device = arguments.vulkan.then(Device::open).transpose().map_err(miette::Report::msg)?.map(Mutex::new);
    let outcomes = in_parallel(&pairs, common.jobs, &console.progress(pairs.len() as u64), |pair| {
        guarded(|| judge(pair, &settings, device.as_ref(), common))
    })?;

    let (mut statuses, mut objects) = (Vec::new(), Vec::new());
    for (pair, outcome) in pairs.iter().zip(outcomes) {
        let Outcome { status, text, mut json } = outcome.unwrap_or_else(|error| {
            console.report(error.as_ref());
            let json = json!({ "result": "undecided", "reason": error.to_string() });
            Outcome { status: Status::Failed, text: String::new(), json }
        });
        (json["first"], json["second"]) = (inputs::display(&pair[0]).into(), inputs::display(&pair[1]).into());
        if !console.is_json && (status == Status::No || status == Status::Done && pairs.len() == 1 && !common.quiet) {
            console.answer(&text);
        }
        statuses.push(status);
        objects.push(json);
    }
    if console.is_json {
        console.answer(&format!("{:#}", json!({ "pairs": objects })));
    } else if pairs.len() > 1 && !common.quiet {
        let count = |wanted| statuses.iter().filter(|&&status| status == wanted).count();
        console.answer(&format!(
            "{} same, {} different, {} undecided",
            count(Status::Done),
            count(Status::No),
            count(Status::Failed)
        ));
    }
    Ok(statuses.into_iter().max().unwrap_or(Status::Done))
}

/// Two files, or each module of one directory with that at the same path in another.
fn pairs(first: &Path, second: &Path, console: &Console) -> Result<Vec<[PathBuf; 2]>> {
    match (first.is_dir(), second.is_dir()) {
        (false, false) => Ok(vec![[first.into(), second.into()]]),
        (true, true) => {
            let twin = |file: PathBuf| [file.clone(), second.join(file.strip_prefix(first).unwrap_or(&file))];
            Ok(inputs::find(&[first.into()], Some(second), console)?.into_iter().map(twin).collect())
        }
        _ => bail!("a directory can only be compared with a directory"),
    }
}

fn judge(pair: &[PathBuf; 2], settings: &Settings, device: Option<&Mutex<Device>>, common: &Common) -> Result<Outcome> {
    let read = |side: usize| inputs::read_module(&pair[side], common.target_env).map(|input| input.module);
    let (modules, names) = ([read(0)?, read(1)?], pair.each_ref().map(|path| inputs::display(path)));
    let comparison = match device {
        Some(device) => {
            // A driver may crash on an invalid module. Where there is no validator, that is the user's risk.
            let validator =
                Validator { environment: "vulkan1.3".parse().ok(), flags: &["--scalar-block-layout".into()] };
            for (module, name) in modules.iter().zip(&names) {
                if let Ok(Some(complaint)) = validator.complaint(module) {
                    bail!(help = complaint, "`{name}` is not valid for Vulkan");
                }
            }
            for (module, name) in modules.iter().zip(&names) {
                if let Some(why) = lock(device).abilities.lack(module) {
                    bail!("can't compare: `{name}` {why}");
                }
            }
            compare(modules.each_ref(), settings, Some(&mut { device }))
        }
        None => compare(modules.each_ref(), settings, None),
    };
    match comparison {
        Comparison::Undecided(side, why) => Err(miette!("can't compare: `{}` {why}", names[side])),
        Comparison::Differs(difference) => {
            let (text, json) =
                (describe(&difference, &names), json!({ "result": "different", "difference": to_json(&difference) }));
            Ok(Outcome { status: Status::No, text: format!("different: {text}"), json })
        }
        Comparison::Same(it) => Ok(same(&it, &names, device.is_some())),
    }
}

fn same(it: &Agreement, names: &[String; 2], has_device: bool) -> Outcome {
    let mut text = match it.values {
        0 => format!("same: neither writes anything in {}", counted(it.runs, "run")),
        values => format!("same: {} in {}", counted(values, "value"), counted(it.runs, "run")),
    };
    let words = |Share { ran, total }, what| {
        format!("{}% of {}", (100 * ran).checked_div(total).unwrap_or(100), counted(total, what))
    };
    for (name, it) in names.iter().zip(&it.coverage) {
        text += &format!("\n  {name}: ran {} and {}", words(it.blocks, "block"), words(it.stores, "store"));
    }
    let share = |Share { ran, total }| json!({ "ran": ran, "total": total });
    let coverage = |it: &Coverage| json!({ "blocks": share(it.blocks), "stores": share(it.stores) });
    let coverage = json!({ "first": coverage(&it.coverage[0]), "second": coverage(&it.coverage[1]) });
    let mut json = json!({ "result": "same", "runs": it.runs, "values": it.values, "coverage": coverage });
    if has_device {
        json["device"] = json!({ "witnessed": it.witnessed, "differs": it.device_differs.as_ref().map(to_json) });
    }
    if let Some(difference) = &it.device_differs {
        text += "\nthe device computes otherwise than the interpreter, as rounding may explain: ";
        text += &describe(difference, &["interpreter".into(), "device".into()]);
    }
    Outcome { status: Status::Done, text, json }
}

fn value(input: &Input) -> String {
    Constant::splat(input.ty, input.bits).to_string()
}

fn describe(Difference { entry, place, first, second, inputs }: &Difference, names: &[String; 2]) -> String {
    let mut text = format!("{place} of {entry}\n  {}: {first}\n  {}: {second}\n", names[0], names[1]);
    if !inputs.is_empty() {
        text += "with the inputs\n";
    }
    text.extend(inputs.iter().take(INPUTS_SHOWN).map(|it| format!("  {}: {} = {}\n", it.name(), it.ty, value(it))));
    if inputs.len() > INPUTS_SHOWN {
        text += &format!("  and {} more, which `--format json` lists\n", inputs.len() - INPUTS_SHOWN);
    }
    text
}

fn to_json(Difference { entry, place, first, second, inputs }: &Difference) -> Value {
    let input = |it: &Input| json!({ "place": it.name(), "type": it.ty.to_string(), "value": value(it) });
    let inputs: Vec<_> = inputs.iter().map(input).collect();
    json!({ "entry_point": entry, "place": place, "first": first, "second": second, "inputs": inputs })
}
