//! Specialising a stage's module by its `VkSpecializationInfo`, before the driver sees it.

use std::sync::OnceLock;

use ash::vk;
use engine::{Constants, Options, RuleSet, Ubershader};

use crate::chain::array;
use crate::journal::Journal;
use crate::patcher::{on_one_line, with_stack};

pub struct Specializer {
    rules: RuleSet,
    journal: &'static Journal,
}

/// The code that the driver would get. It is prepared when a pipeline first specialises it.
pub struct Source {
    words: Vec<u32>,
    prepared: OnceLock<Result<(Ubershader, String), String>>,
}

impl Source {
    pub fn new(words: Vec<u32>) -> Source {
        Source { words, prepared: OnceLock::new() }
    }
}

impl Specializer {
    pub fn new(rules: &RuleSet, options: &Options, journal: &'static Journal) -> Option<Specializer> {
        Some(Specializer { rules: rules.with(options).ok()?, journal })
    }

    /// `None` if the driver is to do it.
    pub unsafe fn variant(&self, source: &Source, info: *const vk::SpecializationInfo) -> Option<Vec<u32>> {
        let constants = unsafe { constants(info.as_ref()?) };
        let prepare = || Ok((self.rules.prepare(&source.words)?, engine::hash(&source.words)?));
        let make = || {
            let (ubershader, hash) =
                source.prepared.get_or_init(|| prepare().map_err(|it: engine::Error| it.render())).as_ref()?;
            let constants = constants.ok_or("an entry of its VkSpecializationInfo is outside the data")?;
            let words = ubershader.specialize(&constants).map_err(|error| format!("{hash}: {error}"))?.module;
            if self.journal.is_wanted() {
                let own = engine::hash(&words).unwrap_or_default();
                self.journal.dump(&format!("{hash}.{own}.spv"), &words);
                self.journal.log(&format!("{hash}: specialised as {own}"));
            }
            Ok(words)
        };
        let made: Result<_, String> = with_stack(make).unwrap_or(Err("internal error; please report it".into()));
        made.inspect_err(|why| self.pass_over(why)).ok()
    }

    pub fn pass_over(&self, why: &str) {
        let line = format!("a shader is left for the driver to specialise: {}", on_one_line(why));
        self.journal.complain_or_log("specialising", || line.clone(), &line);
    }
}

unsafe fn constants(info: &vk::SpecializationInfo) -> Option<Constants> {
    let data = unsafe { array(info.p_data.cast::<u8>(), info.data_size.try_into().ok()?) };
    unsafe { array(info.p_map_entries, info.map_entry_count) }.iter().try_fold(Constants::new(), |constants, entry| {
        Some(constants.set_bytes(entry.constant_id, data.get(entry.offset as usize..)?.get(..entry.size)?))
    })
}
