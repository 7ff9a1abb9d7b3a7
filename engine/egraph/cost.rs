//! What an instruction costs. The count comes first; among equal counts, the cheaper operation and fewer operands.

use rustc_hash::FxHashMap;

use crate::language::options::{COSTS, MAX_GROWTH};
use crate::language::settings::Options;
use crate::language::{Program, Value};
use crate::spirv::Op;
use crate::spirv::traits::Traits;

const INSTRUCTION: u32 = 64;
/// The most that one operation may cost, in instructions.
const MAX_COST: f64 = 10_000.0;

#[derive(Default)]
pub struct Costs {
    stated: FxHashMap<Op, u32>,
    /// How many words a module may gain in order to lose instructions.
    pub max_growth: Option<usize>,
}

impl Costs {
    /// What the options say in all the files that declare them. Of two entries for an opcode, the later counts.
    pub fn new(program: &Program, options: &Options) -> Result<Costs, String> {
        let values = |name| {
            program
                .options
                .iter()
                .zip(&options.values)
                .filter(move |(option, _)| option.name == name)
                .map(|(_, value)| value)
        };
        let entry = |pair: &Value| {
            let (op, count) = match *pair.as_list()? {
                [Value::Op(op), Value::Int(count)] => (op, count as f64),
                [Value::Op(op), Value::Float(count)] => (op, count),
                _ => return None,
            };
            (0.0..=MAX_COST).contains(&count).then(|| (op, (count * f64::from(INSTRUCTION)).round() as u32))
        };
        let entries = values(COSTS).flat_map(|it| it.as_list().unwrap_or(std::slice::from_ref(it))).map(entry);
        let wanted =
            || format!("the option `{COSTS}` takes opcodes with numbers from 0 to {MAX_COST}, as in `[OpFDiv => 4]`");
        let words =
            |it: &Value| if let Value::Int(bytes) = *it { usize::try_from(bytes.max(0) / 4).ok() } else { None };
        let stated = entries.collect::<Option<_>>().ok_or_else(wanted)?;
        Ok(Costs { stated, max_growth: values(MAX_GROWTH).filter_map(words).min() })
    }

    pub fn of(&self, op: Op, operands: usize) -> u32 {
        use Op::*;
        let extra = match op {
            _ if op.is_shared() => return 0,
            UDiv | SDiv | UMod | SRem | SMod | FRem | FMod => 24,
            FDiv => 16,
            _ if op.has(Traits::SLOW) => 20,
            MatrixTimesMatrix => 16,
            VectorExtractDynamic | VectorInsertDynamic => 8,
            GlslFma | GlslFMix => 6,
            IMul | FMul => 4,
            _ => 0,
        };
        self.stated.get(&op).copied().unwrap_or(INSTRUCTION + extra) + operands.min(8) as u32
    }
}
