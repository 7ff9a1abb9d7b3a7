//! The builtins that ask where an instruction stands, and what stands around it.

use super::{Form, Machine, Origin};
use crate::analysis::liveness::DeadValues;
use crate::analysis::numbering::ValueNumbering;
use crate::analysis::{Fact, dominance};
use crate::language::builtins::Builtin::{self, *};
use crate::language::program::{Condition, Expr};
use crate::language::{self, Value};
use crate::spirv::decorations::Marks;
use crate::spirv::features::{self, Feature};
use crate::spirv::{Inst, Kind, Op};
use crate::transform::Transformation;
use crate::transform::inlining::Inlining;
use crate::transform::mem2reg::Mem2Reg;
use crate::transform::removal::Removal;

/// How many values `available` gives, and how many instructions it looks at for them.
const MOST_AVAILABLE: usize = 16;
const MOST_PASSED: usize = 64;

impl Machine<'_> {
    /// The instruction that a value is, or that defines it.
    pub(super) fn inst_of(&self, value: &Value) -> Option<Inst> {
        if let Value::Inst(inst) = *value { Some(inst) } else { self.cx.db.module.definition(self.id_of(value)?) }
    }

    /// An instruction with a result is known by that.
    pub(super) fn by_result(&self, value: &Value) -> Value {
        match *value {
            Value::Inst(inst) if let id @ 1.. = self.cx.db.module.result(inst) => Value::Id(id),
            _ => value.clone(),
        }
    }

    pub(super) fn root(&self) -> Option<Inst> {
        if let Origin::Inst(root) = self.state.root? { Some(root) } else { None }
    }

    pub(super) fn matched_value(&mut self) -> Option<Value> {
        self.state.has_read_module = true;
        self.state.is_particular.set(true);
        Some(self.by_result(&Value::Inst(self.root()?)))
    }

    pub(super) fn query(&mut self, builtin: Builtin, arguments: &[Value]) -> Option<Value> {
        self.state.has_read_module = true;
        self.state.is_particular.set(true);
        let (db, module) = (self.cx.db, &self.cx.db.module);
        let inst = match (builtin, arguments) {
            (Matched, _) => return self.matched_value(),
            (IsNeeded, [feature]) => return self.is_needed(feature).map(Value::Bool),
            (Donors, _) => {
                let donors = self.cx.program.sources.iter().filter(|source| source.origin == language::Origin::Donor);
                return Some(Value::List(donors.map(|source| Value::Text(source.name.as_str().into())).collect()));
            }
            _ => self.inst_of(arguments.first()?)?,
        };
        let is_code = |&it: &Inst| !module.op(it).is_debug_info() && !matches!(module.op(it), Op::Line | Op::NoLine);
        let id = module.result(inst);
        let function = module.function(inst).or((module.op(inst) == Op::Function).then_some(id));
        let found: Vec<Inst> = match builtin {
            Operands => return Some(Value::List(Form::of(db, inst).operands[..].into())),
            Next => return module.after(inst).find(is_code).map(|next| self.by_result(&Value::Inst(next))),
            IsPure | IsTotal => {
                let is_plain = module.block(inst).is_some()
                    && module.op(inst).is_pure()
                    && !module.marks(id).intersects(Marks::OTHER | Marks::NO_WRAP);
                return Some(Value::Bool(is_plain && (builtin == IsPure || module.op(inst).is_total())));
            }
            Available => {
                let above =
                    std::iter::successors(module.block(inst).or((module.op(inst) == Op::Label).then_some(id)), |&it| {
                        module.near_dominator(it)
                    });
                let ends = [inst].into_iter().chain(above.skip(1).filter_map(|label| module.terminator(label)));
                let earlier = ends.flat_map(|end| {
                    module
                        .before(end)
                        .take_while(move |&it| module.block(it).is_some() && module.block(it) == module.block(end))
                });
                let parameters = function.into_iter().flat_map(|it| module.parameters(it));
                // A decoration such as a rounding mode limits what may use a value.
                let is_free =
                    |&it: &Inst| module.op(it).has_type() && !module.marks(module.result(it)).contains(Marks::OTHER);
                earlier.take(MOST_PASSED).chain(parameters).filter(is_free).take(MOST_AVAILABLE).collect()
            }
            Parameters => module.parameters(function?).collect(),
            BlockOf => return module.block(inst).map(Value::Id),
            FunctionOf => return function.map(Value::Id),
            Dominates => return Some(Value::Bool(dominance::dominates(db, inst, self.inst_of(&arguments[1])?))),
            Earlier => return db.get::<ValueNumbering>(function?).leaders.get(&id).map(|&id| Value::Id(id)),
            IsDead => {
                let is_dead = |function| {
                    if module.op(inst) == Op::Store {
                        db.get::<ValueNumbering>(function).dead_stores.contains(&inst)
                    } else {
                        db.get::<DeadValues>(function).0.contains(&inst)
                    }
                };
                return Some(Value::Bool(function.is_some_and(is_dead)));
            }
            CanRemove => return Some(Value::Bool(Removal::check(db, inst).is_ok())),
            CanInline => return Some(Value::Bool(Inlining::check(db, inst).is_ok())),
            CanPromote => return Some(Value::Bool(Mem2Reg::check(db, inst).is_ok())),
            UseCount => return Some(Value::Int(module.use_count(id).into())),
            Position => return Some(Value::Int(module.position(inst) as i128)),
            Stages => {
                let stages = function.map_or(Vec::new(), |function| module.stages(function));
                return Some(Value::List(
                    stages.into_iter().map(|it| Value::enumerant(Kind::ExecutionModel, it)).collect(),
                ));
            }
            Uses => {
                let mut users: Vec<Inst> =
                    module.uses(id).map(|it| it.0).filter(|&user| !module.op(user).is_debug_info()).collect();
                users.sort_unstable_by_key(|&user| module.order(user));
                users.dedup();
                users
            }
            Instructions if module.op(inst) == Op::Function => module.body(id).filter(is_code).collect(),
            Instructions if module.op(inst) == Op::Label => module.block_body(id).filter(is_code).collect(),
            Constructs => dominance::constructs_around(db, inst).unwrap_or_default(),
            _ => return None,
        };
        self.spend(found.len() as u64).then(|| Value::List(found.into_iter().map(Value::Inst).collect()))
    }

    /// The only instructions at which a precondition can hold, if a look at whole functions tells them.
    pub fn candidates_for(&self, condition: &Condition) -> Option<Vec<Inst>> {
        let (Condition::Holds(Expr::Builtin(builtin @ IsDead, arguments))
        | Condition::Is(Expr::Builtin(builtin @ Earlier, arguments), _)) = condition
        else {
            return None;
        };
        let (db, module, mut found) = (self.cx.db, &self.cx.db.module, Vec::new());
        matches!(arguments[..], [Expr::Builtin(Matched, _)]).then_some(())?;
        for function in module.functions() {
            let numbering = db.get::<ValueNumbering>(function);
            match builtin {
                IsDead => found.extend(db.get::<DeadValues>(function).0.iter().chain(&numbering.dead_stores)),
                _ => found.extend(numbering.leaders.keys().filter_map(|&id| module.definition(id))),
            }
        }
        found.sort_unstable_by_key(|&inst| module.order(inst));
        found.dedup();
        Some(found)
    }

    fn is_needed(&self, feature: &Value) -> Option<bool> {
        let needed = self.state.needed.get_or_init(|| features::needed(&self.cx.db.module));
        Some(match feature {
            Value::Text(name) => needed.iter().any(|it| matches!(it, Feature::Extension(own) if **own == **name)),
            _ => needed.contains(&Feature::Capability(feature.as_enumerant(Kind::Capability)?)),
        })
    }

    /// The rest of each record that starts with `known`: a value, or a tuple if there are several.
    pub(super) fn records(&mut self, fact: usize, known: &[Value], are_ids: &[bool]) -> Option<Value> {
        self.state.has_read_module = true;
        self.state.is_particular.set(true);
        let record = |Fact { words, .. }: &Fact| {
            let mut values = words[known.len()..]
                .iter()
                .zip(are_ids)
                .map(|(&word, &is_id)| if is_id { Value::Id(word) } else { Value::Int(word.into()) });
            if are_ids.len() == 1 { values.next().unwrap_or_default() } else { Value::List(values.collect()) }
        };
        let start =
            Fact { index: fact, words: known.iter().map(|value| self.fact_word(value)).collect::<Option<_>>()? };
        let records =
            self.cx.db.facts().range(&start..).take_while(|it| it.index == fact && it.words.starts_with(&start.words));
        let module = &self.cx.db.module;
        let is_current = |Fact { words, .. }: &&Fact| {
            let mut rest = words[known.len()..].iter().zip(are_ids);
            rest.len() == are_ids.len() && rest.all(|(&word, &is_id)| !is_id || module.definition(word).is_some())
        };
        let records: Vec<Value> = records.filter(is_current).map(record).collect();
        self.spend(records.len() as u64).then(|| Value::List(records.into()))
    }
}
