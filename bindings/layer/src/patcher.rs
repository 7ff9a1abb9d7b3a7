//! Rewriting the shaders of one device, and deciding whether a result may take the place of its original.

use std::ffi::{CStr, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use ash::vk;
use engine::{Applied, Error, Options, RuleSet};

use crate::abilities::Abilities;
use crate::journal::Journal;
use crate::layout::Layout;
use crate::needs::{EntryPoint, LayoutNeed, Needs};
use crate::settings::Settings;
use crate::specializer::Specializer;

/// Enough that the library needs no stack of its own.
const STACK: usize = 2 << 20;

pub struct Patcher {
    rules: Option<RuleSet>,
    pub specializer: Option<Specializer>,
    abilities: Abilities,
    journal: &'static Journal,
}

pub struct Patched {
    pub words: Vec<u32>,
    pub condition: Condition,
}

/// What a layout must offer for a result to be used with it.
pub struct Condition {
    /// That of the original.
    pub hash: String,
    needs: Vec<LayoutNeed>,
}

impl Condition {
    pub fn is_empty(&self) -> bool {
        self.needs.is_empty()
    }
}

impl Patcher {
    pub fn new(settings: &'static Settings, abilities: Abilities) -> Patcher {
        let options = Options::new().target_env(abilities.target_env());
        settings.journal.log(&format!("a device is created for {}", abilities.target_env()));
        let rules = settings.rules.as_ref().and_then(|rules| rules.with(&options).ok());
        let specializer = settings.optimiser.as_ref().and_then(|it| Specializer::new(it, &options, &settings.journal));
        Patcher { rules, specializer, abilities, journal: &settings.journal }
    }

    /// `None` if the original is to be passed on.
    pub unsafe fn patch(&self, code: *const c_void, size: usize) -> Option<Patched> {
        let original = (!code.is_null()).then(|| unsafe { words_of(code, size) })?;
        let hash = engine::hash(&original).ok()?;
        self.journal.dump(&format!("{hash}.spv"), &original);
        with_stack(|| self.rewrite(&original, &hash)).unwrap_or_else(|| {
            self.pass_over(&hash, "of an internal error; please report it with this shader");
            None
        })
    }

    fn rewrite(&self, original: &[u32], hash: &str) -> Option<Patched> {
        let Some(rules) = &self.rules else {
            self.journal.log(&passed_on(hash, "there are no rules to use"));
            return None;
        };
        let (applied, name) = (rules.apply(original), format!("{hash}.rewritten.spv"));
        match &applied {
            Ok(applied) => self.journal.dump(&name, &applied.module),
            Err(_) => self.journal.remove_dump(&name),
        }
        let applied = applied.inspect_err(|error| self.fail(hash, error)).ok()?;
        self.record(hash, &applied);
        if applied.fired.is_empty() {
            return None;
        }
        let needs = |module| Needs::of(module).inspect_err(|error| self.fail(hash, error)).ok();
        let (before, after) = (needs(original)?, needs(&applied.module)?);
        if let Some(lacked) = after.of_device.difference(&before.of_device).find(|need| !self.abilities.allows(need)) {
            self.pass_over(hash, &format!("the result needs the {lacked}, which the device was created without"));
            return None;
        }
        if let Some(EntryPoint { model, name }) = before.entry_points.difference(&after.entry_points).next() {
            self.pass_over(hash, &format!("the result lacks the {model} entry point `{name}`"));
            return None;
        }
        let needs = after.of_layout.difference(&before.of_layout).cloned().collect();
        Some(Patched { words: applied.module, condition: Condition { hash: hash.into(), needs } })
    }

    /// Whether an entry point of a result may be used with a layout. If not, the user is told.
    pub fn suits(&self, condition: &Condition, layout: &Layout, stage: vk::ShaderStageFlags, name: &CStr) -> bool {
        let mut own = condition.needs.iter().filter(|need| need.user.may_be(stage, name));
        let lacked = own.find(|need| !layout.offers(&need.resource, stage));
        let why = |need: &str| format!("the result uses {need}, which the layout doesn't have for that stage");
        lacked.inspect(|need| self.pass_over(&condition.hash, &why(&need.resource))).is_none()
    }

    fn record(&self, hash: &str, applied: &Applied<Vec<u32>>) {
        let fired = Vec::from_iter(applied.fired.iter().map(|(rule, count)| format!("{count} {rule}")));
        self.journal
            .log(&format!("{hash}: {}", if fired.is_empty() { "no rule fired".into() } else { fired.join(", ") }));
        for warning in &applied.warnings {
            let start = format!("{hash}: `{}` warns", warning.rule);
            let (cause, line) =
                (format!("warning {}", warning.rule), format!("{start}: {}", on_one_line(&warning.message)));
            self.journal.complain_or_log(&cause, || format!("{start}:\n{}", warning.render()), &line);
        }
    }

    /// Says why a shader stays as it is: once for each reason, and in the log for each shader.
    pub fn pass_over(&self, hash: &str, reason: &str) {
        let line = passed_on(hash, reason);
        self.journal.complain_or_log(reason, || line.clone(), &line);
    }

    fn fail(&self, hash: &str, error: &Error) {
        // A finding's message differs from shader to shader.
        let (cause, reason) = match error.findings().iter().find(|finding| finding.is_error) {
            Some(finding) => (finding.rule.clone(), format!("`{}` refuses it: {finding}", finding.rule)),
            None => (error.to_string(), format!("of an error: {}", error.problems()[0])),
        };
        let line = passed_on(hash, &reason);
        self.journal.complain_or_log(&cause, || format!("{line}\n{}", error.render()), &line);
    }

    /// The program has given a shader in a form that the driver made.
    pub fn miss_precompiled(&self) {
        let text =
            "some shaders come without their SPIR-V, and are neither rewritten nor dumped; clear the program's cache";
        self.journal.complain(text, text);
    }
}

/// Programs get away with code that isn't aligned.
pub unsafe fn words_of(code: *const c_void, size: usize) -> Vec<u32> {
    let bytes = if code.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(code.cast::<u8>(), size) } };
    bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect()
}

/// The program's thread or fiber may have any size of stack. `None` after a panic.
pub fn with_stack<T>(job: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(|| stacker::grow(STACK, job))).ok()
}

fn passed_on(hash: &str, reason: &str) -> String {
    format!("{hash}: the original is passed on, since {}", on_one_line(reason))
}

/// Text from a module or from rules may hold anything.
pub fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
