//! What the builtins compute.

use super::Machine;
use crate::analysis::values;
use crate::language::builtins::Builtin::{self, *};
use crate::language::{BinaryOp, Value};
use crate::semantics::typing::Type;
use crate::semantics::{Operation, Primitive, Term, is_ordinary};
use crate::spirv::features::is_dialect;
use crate::spirv::{Class, Constant, Kind, Numeric, Op};

impl<'a> Machine<'a> {
    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &[Value]) -> Option<Value> {
        let (db, domain) = (self.cx.db, self.cx.domain);
        let supposed = |actual| Some(Value::Bool(domain.suppose(actual)));
        if builtin as usize >= IsNeeded as usize {
            return if builtin as usize >= Remove as usize {
                self.edit(builtin, arguments)
            } else {
                self.query(builtin, arguments)
            };
        }
        let Some(first) = arguments.first() else {
            let mut earlier = 0..crate::spirv::Version::LATEST.0;
            let minor = earlier.find(|&minor| domain.suppose(minor == db.module.version.0)).unwrap_or(earlier.end);
            return Some(Value::Float(f64::from(10 + minor) / 10.0));
        };
        if matches!(builtin, SingleUse | KnownZeros | KnownOnes | IsStable) {
            self.depend_on(first);
        }
        if let Value::New(step) = first {
            self.settle_through(*step)?;
        }
        let is = |class| Some(Value::Bool(self.numeric_of(first).is_some_and(|ty| ty.class == class)));
        match builtin {
            TypeOf => self.type_of(first).map(Value::from),
            Element => match self.type_of(first).or_else(|| self.as_type(first))? {
                Type::Numeric(ty) => Some(Value::Type(ty.scalar())),
                ty => self.part_type(ty, None).map(Value::from),
            },
            WithLanes => {
                let lanes = u8::try_from(self.integer(&arguments[1])?)
                    .ok()
                    .filter(|lanes| Numeric::LANE_COUNTS.contains(lanes))?;
                Some(Value::Type(self.numeric_of(first)?.with_lanes(lanes)))
            }
            Width => Some(Value::Int(self.scalar_of(first)?.width.into())),
            Lanes => Some(Value::Int(self.numeric_of(first)?.lanes.into())),
            IsBool => is(Class::Bool),
            IsInteger => is(Class::Int),
            IsFloat => is(Class::Float),
            IsSigned => Some(Value::Bool(self.numeric_of(first).is_some_and(|ty| ty.signed))),

            Opcode if let Value::Type(ty) = first => Some(Value::Op(ty.op())),
            Opcode if let Value::Inst(inst) = *first => Some(Value::Op(db.module.op(inst))),
            Opcode => {
                self.state.has_read_module = true;
                Some(Value::Op(db.module.op_of(self.id_of(first)?)))
            }
            IsGlobal => supposed(
                self.id_of(first).and_then(|id| db.module.definition(id)).is_some_and(|it| db.module.is_global(it)),
            ),
            // What the e-graph has made and nothing uses yet would have only the use at hand.
            SingleUse => supposed(self.id_of(first).is_none_or(|id| values::has_single_use(db, id))),
            KnownZeros | KnownOnes => {
                let ty = self.numeric_of(first).filter(|ty| ty.class == Class::Int)?.scalar().with_sign(false);
                let (zeros, ones) = match *first {
                    Value::Class(class) => self.classes().known_bits(class),
                    Value::Id(id) => Some(values::known_bits(db, id)).map(|known| (known.zeros, known.ones))?,
                    _ => (self.splat(ty, 0).lanes[0], self.splat(ty, 0).lanes[0]),
                };
                Some(Value::Constant(Constant::splat(ty, if builtin == KnownZeros { zeros } else { ones })))
            }
            IsStable => Some(Value::Bool(match *first {
                Value::Class(class) => self.classes().is_stable(class),
                Value::Id(id) => values::is_stable(db, id),
                _ => matches!(first, Value::Constant(_)),
            })),
            Decorated => {
                let decoration = arguments[1].as_enumerant(Kind::Decoration)?;
                let own = |id| Some(db.module.decorations(id).iter().find(|it| it.decoration == decoration)?.inst);
                let found = self.id_of(first).and_then(own);
                self.state.evidence.extend(found);
                supposed(found.is_some())
            }

            Evaluate if let Value::Op(op) = *first => {
                self.evaluate_operation(op, &arguments[1], arguments[2].as_list()?)
            }

            Len => Some(Value::Int(first.as_list()?.len() as i128)),
            Sum => first.as_list()?.iter().try_fold(Value::Int(0), |sum, item| self.binary(BinaryOp::Add, &sum, item)),
            Min | Max if arguments.len() == 1 => {
                let (start, rest) = first.as_list()?.split_first()?;
                rest.iter().try_fold(start.clone(), |best, item| self.arithmetic(builtin, &[best, item.clone()]))
            }
            All => Some(Value::Bool(first.as_list().unwrap_or(arguments).iter().all(|item| self.is_true(item)))),
            AnyOf => {
                let none = first
                    .as_list()
                    .unwrap_or(arguments)
                    .iter()
                    .map(|item| self.unary(crate::language::UnaryOp::Not, item));
                Some(Value::Bool(!none.collect::<Option<Vec<_>>>()?.iter().all(|item| self.is_true(item))))
            }

            Capability => {
                let capability = first.as_enumerant(Kind::Capability)?;
                let has = db.features.has_capability(capability);
                if is_dialect(capability) { Some(Value::Bool(has)) } else { supposed(has) }
            }
            Extension if let Value::Text(name) = first => supposed(db.features.has_extension(name)),
            Targets if let Value::Text(start) = first => {
                let own = db.environment.map_or(format!("spv{}", db.module.version), |it| it.name.into());
                supposed(own.starts_with(&**start))
            }
            _ => self.arithmetic(builtin, arguments),
        }
    }

    /// What an instruction gives by its stated meaning, if that is defined and no lane is one that devices treat apart.
    fn evaluate_operation(&self, op: Op, ty: &Value, operands: &[Value]) -> Option<Value> {
        let (db, domain, ty) = (self.cx.db, self.cx.domain, self.numeric_of(ty)?);
        let operands: Vec<Constant> = operands.iter().map(|it| self.constant_of(it)).collect::<Option<_>>()?;
        let outcomes = Operation { op, ty, operands: &operands, literals: &[] }.evaluate(domain, db.dialect())?;
        let result = Constant { ty, lanes: outcomes.iter().map(|it| it.value.lane).collect() };
        let floats = operands.iter().chain([&result]).filter(|it| it.ty.class == Class::Float);
        let lanes = floats.flat_map(|it| (0..it.lanes.len()).map(|lane| is_ordinary(self.lane(it, lane))));
        let is_sure: Vec<_> = lanes.chain(outcomes.iter().map(|it| !it.undefined)).map(|it| it.lane).collect();
        (!db.folding().rounds_otherwise && domain.decide_all(&is_sure)).then_some(Value::Constant(result))
    }

    fn arithmetic(&self, builtin: Builtin, arguments: &[Value]) -> Option<Value> {
        match arguments {
            &[Value::Int(a)] => Some(match builtin {
                IsPowerOfTwo => Value::Bool(a > 0 && a.count_ones() == 1),
                Log2 => Value::Int(a.checked_ilog2()?.into()),
                CountOnes => Value::Int(u64::try_from(a).ok()?.count_ones().into()),
                TrailingZeros => Value::Int((a != 0).then(|| a.trailing_zeros())?.into()),
                Abs => Value::Int(a.checked_abs()?),
                _ => Value::Int(a),
            }),
            &[Value::Int(a), Value::Int(b)] => Some(Value::Int(if builtin == Min { a.min(b) } else { a.max(b) })),
            &[Value::Float(a)] => (builtin == Abs).then(|| Value::Float(a.abs())),
            &[Value::Float(a), Value::Float(b)] => Some(Value::Float(if builtin == Min { a.min(b) } else { a.max(b) })),
            [Value::Constant(a)] if matches!(builtin, Signed | Unsigned) => {
                Some(Value::Constant(a.clone().with_sign(builtin == Signed)))
            }
            [Value::Constant(a)] => {
                let ty = if builtin == IsPowerOfTwo { Numeric::BOOL.with_lanes(a.ty.lanes) } else { a.ty };
                self.lanewise(ty, |index| self.on_lane(builtin, a.ty, self.lane(a, index)))
            }
            [a, b] => {
                let (a, b) = self.align(a, b)?;
                self.lanewise(a.ty, |index| {
                    let (x, y) = (self.lane(&a, index), self.lane(&b, index));
                    let less = if a.ty.class == Class::Float { x.flt(y) } else { x.less(y, a.ty.signed) };
                    Some(if builtin == Min { less.choose(x, y) } else { less.choose(y, x) })
                })
            }
            _ => None,
        }
    }

    fn on_lane(&self, builtin: Builtin, ty: Numeric, a: Term<'a>) -> Option<Term<'a>> {
        let is_positive = || a.int(0).less(a, ty.signed);
        Some(match (builtin, ty.class) {
            (Abs, Class::Float) => a.fabs(),
            // A normal float with no fraction bits, so that its reciprocal is exact.
            (IsPowerOfTwo, Class::Float) => (a & a.float(f64::INFINITY)).equals(a) & !a.is(0) & !a.is_infinite(),
            (_, Class::Float | Class::Bool) => return None,
            (IsPowerOfTwo, _) => is_positive() & (a & (a - a.int(1))).is(0),
            (Log2, _) if self.cx.domain.decide(is_positive().lane) => a.highest_one(),
            (CountOnes, _) => a.map(Primitive::CountOnes),
            (TrailingZeros, _) => a.trailing_zeros(),
            (Abs, _) if ty.signed => a.abs(),
            (Abs, _) => a,
            _ => return None,
        })
    }
}
