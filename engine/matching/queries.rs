//! The builtins that ask where an instruction stands, and what stands around it.

use super::plan::Directive;
use super::{Machine, Origin};
use crate::language::Value;
use crate::language::builtins::Builtin::{self, *};
use crate::spirv::features::{self, Feature};
use crate::spirv::{Inst, Kind, Op};

impl Machine<'_> {
    /// The instruction that a value is, or that defines it.
    pub(super) fn inst_of(&self, value: &Value) -> Option<Inst> {
        if let Value::Inst(inst) = *value { Some(inst) } else { self.cx.view.module.definition(self.id_of(value)?) }
    }

    /// An instruction with a result is known by that.
    pub(super) fn by_result(&self, value: &Value) -> Value {
        match *value {
            Value::Inst(inst) if let id @ 1.. = self.cx.view.module.result(inst) => Value::Id(id),
            _ => value.clone(),
        }
    }

    pub(super) fn root(&self) -> Option<Inst> {
        if let Origin::Inst(root) = self.state.root? { Some(root) } else { None }
    }

    pub(super) fn query(&mut self, builtin: Builtin, arguments: &[Value]) -> Option<Value> {
        self.state.has_read_module = true;
        self.state.is_particular.set(true);
        let (view, module) = (self.cx.view, &self.cx.view.module);
        let inst = match (builtin, arguments) {
            (Matched, _) => return Some(self.by_result(&Value::Inst(self.root()?))),
            (IsNeeded, [feature]) => return self.is_needed(feature).map(Value::Bool),
            (RaiseVersion, [Value::Float(version)]) => return self.raise_version(*version),
            _ => self.inst_of(arguments.first()?)?,
        };
        let id = module.result(inst);
        let function = module.function(inst).or((module.op(inst) == Op::Function).then_some(id));
        let found: Vec<Inst> = match builtin {
            Remove => return self.direct(Directive::Remove(inst)).map(|_| Value::Absent),
            BlockOf => return module.block(inst).map(Value::Id),
            FunctionOf => return function.map(Value::Id),
            Dominates => return Some(Value::Bool(view.dominates(inst, self.inst_of(&arguments[1])?))),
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
            Instructions if module.op(inst) == Op::Function => module.body(id).collect(),
            Instructions if module.op(inst) == Op::Label => module.block_body(id).collect(),
            Constructs => view
                .locate(inst)
                .map_or(Vec::new(), |(it, block)| it.constructs(module).around(module, block).collect()),
            _ => return None,
        };
        self.spend(found.len() as u64).then(|| Value::List(found.into_iter().map(Value::Inst).collect()))
    }

    fn is_needed(&self, feature: &Value) -> Option<bool> {
        let needed = self.state.needed.get_or_init(|| features::needed(&self.cx.view.module));
        Some(match feature {
            Value::Text(name) => needed.iter().any(|it| matches!(it, Feature::Extension(own) if **own == **name)),
            _ => needed.contains(&Feature::Capability(feature.as_enumerant(Kind::Capability)?)),
        })
    }

    /// What is recorded of a fact: values, or tuples if it has several parameters.
    pub(super) fn records(&mut self, fact: usize, are_ids: &[bool]) -> Option<Value> {
        self.state.has_read_module = true;
        self.state.is_particular.set(true);
        let record = |(_, words): &(usize, Vec<u32>)| {
            let mut values = words
                .iter()
                .zip(are_ids)
                .map(|(&word, &is_id)| if is_id { Value::Id(word) } else { Value::Int(word.into()) });
            if are_ids.len() == 1 { values.next().unwrap_or_default() } else { Value::List(values.collect()) }
        };
        let records: Vec<Value> =
            self.cx.view.facts.range((fact, Vec::new())..(fact + 1, Vec::new())).map(record).collect();
        self.spend(records.len() as u64).then(|| Value::List(records.into()))
    }
}
