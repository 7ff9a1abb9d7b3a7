//! The statistics of one set of modules, or of two side by side as Mesa's shader-db shows them.

use std::fmt::Write;

use serde_json::{Map, Value, json};

use super::pipeline::Compiled;
use crate::text::counted;

const COMPILE_TIME: &str = "compile time, ms";
/// How many of the most helped and of the most hurt are named.
const MOST_NAMED: usize = 5;
/// What drivers call the statistics of which more is better.
const OCCUPANCY: [&str; 4] = ["per simd", "occupancy", "max waves", "simd width"];

pub struct Row {
    pub name: String,
    pub sides: Vec<Result<Compiled, String>>,
}

/// One statistic over the modules that have it on each side.
struct Totals<'a> {
    name: &'a str,
    /// Each module's name, and its value on the first side and on the last.
    values: Vec<(&'a str, [f64; 2])>,
}

impl Row {
    pub fn is_whole(&self) -> bool {
        self.sides.iter().all(Result::is_ok)
    }
}

impl Compiled {
    fn all(&self) -> impl Iterator<Item = (&str, f64)> {
        self.statistics.iter().map(|(name, value)| (&**name, *value)).chain([(COMPILE_TIME, 1000.0 * self.seconds)])
    }
}

fn totals(rows: &[Row]) -> Vec<Totals<'_>> {
    let mut all = Vec::<Totals>::new();
    for row in rows {
        let (Some(Ok(first)), Some(Ok(last))) = (row.sides.first(), row.sides.last()) else { continue };
        for (name, before) in first.all() {
            let Some((_, after)) = last.all().find(|&(own, _)| own == name) else { continue };
            let place = all.iter().position(|it| it.name == name).unwrap_or(all.len());
            all.extend((place == all.len()).then(|| Totals { name, values: Vec::new() }));
            all[place].values.push((&row.name, [before, after]));
        }
    }
    all
}

impl Totals<'_> {
    fn sum(&self, side: usize) -> f64 {
        self.values.iter().map(|(_, values)| values[side]).sum()
    }

    /// That of the ratios, where neither value is zero.
    fn geometric_mean(&self) -> Option<f64> {
        let logarithms = Vec::from_iter(self.values.iter().map(|(_, [a, b])| (b / a).ln()).filter(|it| it.is_finite()));
        (!logarithms.is_empty()).then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
    }

    /// The modules that have become better, or else worse, from the one that has changed most.
    fn changed(&self, is_helped: bool) -> Vec<(&str, [f64; 2])> {
        let grows = is_helped == OCCUPANCY.iter().any(|it| self.name.to_lowercase().contains(it));
        let factor = |&(_, [a, b]): &(&str, [f64; 2])| if grows { b / a } else { a / b };
        // Times always differ.
        let mut changed =
            Vec::from_iter(self.values.iter().copied().filter(|it| factor(it) > 1.0 && self.name != COMPILE_TIME));
        changed.sort_by(|a, b| factor(b).total_cmp(&factor(a)));
        changed
    }
}

/// The count of machine instructions, by whatever name, or else the first.
fn leading<'a>(all: &'a [Totals<'a>]) -> Option<&'a Totals<'a>> {
    all.iter().find(|it| it.name.to_lowercase().starts_with("instruction")).or(all.first())
}

fn number(value: f64) -> String {
    if value.fract() == 0.0 { format!("{value}") } else { format!("{value:.1}") }
}

fn change([before, after]: [f64; 2]) -> String {
    if before == after {
        "0%".into()
    } else if before == 0.0 {
        "new".into()
    } else {
        format!("{:+.2}%", 100.0 * (after / before - 1.0))
    }
}

pub fn text(device: &str, rows: &[Row]) -> String {
    let (all, is_pair) = (totals(rows), rows.iter().any(|row| row.sides.len() > 1));
    let whole = rows.iter().filter(|row| row.is_whole()).count();
    let mut text = format!("{device}: {whole} of {} compiled\n\n", counted(rows.len(), "module"));
    let width = all.iter().map(|it| it.name.len()).max().unwrap_or(0);
    if is_pair && whole > 0 {
        _ = writeln!(
            text,
            "{:width$} {:>11} {:>11} {:>9} {:>8} {:>6} {:>5}",
            "", "A", "B", "change", "geomean", "helped", "hurt"
        );
    }
    for it in &all {
        _ = write!(text, "{:width$} {:>11}", it.name, number(it.sum(0)));
        if is_pair {
            let mean = it.geometric_mean().map_or(String::new(), |mean| format!("{mean:.4}"));
            let count = |is_helped| {
                if it.name == COMPILE_TIME { String::new() } else { it.changed(is_helped).len().to_string() }
            };
            let (after, change) = (number(it.sum(1)), change([it.sum(0), it.sum(1)]));
            _ = write!(text, " {after:>11} {change:>9} {mean:>8} {:>6} {:>5}", count(true), count(false));
        }
        text = format!("{}\n", text.trim_end());
    }
    if let Some(it) = leading(&all).filter(|_| rows.len() > 1) {
        for (title, changed) in [("most hurt", it.changed(false)), ("most helped", it.changed(true))] {
            text.extend((!changed.is_empty()).then(|| format!("\n{title}, by {}:\n", it.name)));
            for &(name, values @ [before, after]) in changed.iter().take(MOST_NAMED) {
                _ = writeln!(text, "{:>9} {:>7} -> {:<7} {name}", change(values), number(before), number(after));
            }
        }
        text.extend((!is_pair).then(|| format!("\n{}:\n", it.name)));
        it.values
            .iter()
            .filter(|_| !is_pair)
            .for_each(|(name, [value, _])| _ = writeln!(text, "{:>9} {name}", number(*value)));
    }
    text.extend((whole < rows.len()).then_some("\nnot compiled:\n"));
    for row in rows {
        for (side, why) in
            ["A", "B"].into_iter().zip(&row.sides).filter_map(|(side, it)| Some((side, it.as_ref().err()?)))
        {
            _ = writeln!(text, "  {}{}: {why}", row.name, if is_pair { format!(" in {side}") } else { String::new() });
        }
    }
    text
}

pub fn json(device: &str, rows: &[Row]) -> Value {
    let is_pair = rows.iter().any(|row| row.sides.len() > 1);
    let side = |side: &Result<Compiled, String>| match side {
        Ok(it) => {
            json!({ "statistics": Map::from_iter(it.all().map(|(name, value)| (name.into(), value.into()))), "error": null })
        }
        Err(why) => json!({ "statistics": null, "error": why }),
    };
    let module = |row: &Row| json!({ "name": row.name, "a": side(&row.sides[0]), "b": row.sides.get(1).map(side) });
    let total = |it: &Totals| match is_pair {
        true => json!({
            "a": it.sum(0),
            "b": it.sum(1),
            "geomean": it.geometric_mean(),
            "helped": it.changed(true).len(),
            "hurt": it.changed(false).len(),
        }),
        false => json!({ "a": it.sum(0) }),
    };
    let totals = Map::from_iter(totals(rows).iter().map(|it| (it.name.into(), total(it))));
    json!({ "device": device, "totals": totals, "modules": Vec::from_iter(rows.iter().map(module)) })
}
