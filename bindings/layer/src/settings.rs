//! What the user asks of the layer, by environment variables. They are read once, when they are first needed.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use engine::{Options, RuleSet};

use crate::journal::Journal;

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let path = |variable| env::var_os(variable).filter(|it| !it.is_empty()).map(PathBuf::from);
    let journal = Journal::new(path("REWRITE_LAYER_LOG"), path("REWRITE_LAYER_DUMP"));
    let rules = rules(&journal).unwrap_or_else(|why| {
        journal.complain("the rules", &format!("no shader is rewritten, since the rules can't be used:\n{why}"));
        None
    });
    let is_asked = is_on("REWRITE_LAYER_SPECIALIZE");
    let optimiser = is_asked.then(|| RuleSet::builder().path("builtin:opt").build().ok()).flatten();
    Settings { rules, optimiser, journal }
});

pub struct Settings {
    pub rules: Option<RuleSet>,
    /// What is applied to specialised modules, if the layer is to make those.
    pub optimiser: Option<RuleSet>,
    pub journal: Journal,
}

impl Settings {
    /// If not, the program calls the driver directly.
    pub fn is_active(&self) -> bool {
        self.rules.is_some() || self.optimiser.is_some() || self.journal.is_wanted()
    }
}

fn is_on(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|it| !it.is_empty() && it != "0")
}

/// What stands between the semicolons of a variable.
fn items(variable: &str) -> Vec<String> {
    let value = env::var_os(variable).unwrap_or_default();
    value.to_string_lossy().split(';').map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect()
}

fn rules(journal: &Journal) -> Result<Option<RuleSet>, String> {
    let paths = items("REWRITE_LAYER_RULES");
    if paths.is_empty() {
        return Ok(None);
    }
    let options = Options::new().strict(true).check(!is_on("REWRITE_LAYER_NO_CHECK"));
    let mut builder = paths.iter().fold(RuleSet::builder().options(&options), engine::Builder::path);
    for setting in items("REWRITE_LAYER_SET") {
        let malformed = || format!("{setting:?} in REWRITE_LAYER_SET must have the form NAME=VALUE");
        let (name, value) = setting.split_once('=').ok_or_else(malformed)?;
        builder = builder.set(name.trim_end(), value.trim_start());
    }
    let rules = builder.build().map_err(|error| error.render())?;
    for warning in rules.warnings().iter().map(|warning| format!("warning: {warning}")) {
        journal.complain(&warning, &warning);
    }
    Ok(Some(rules))
}
