//! Choosing the operand types and literals with which an instruction gives a type.

use smallvec::{SmallVec, smallvec};

use super::specimen::Specimen;
use crate::semantics::signature::{Shape, Sign, Signature, Size, pure_signature};
use crate::semantics::typing::Type;
use crate::spirv::Op::{self, *};
use crate::spirv::{Class, Numeric};

pub type Types = SmallVec<[Type; 4]>;

/// The class, width and lanes that the shapes of a signature share, as far as they are settled.
#[derive(Clone, Copy, Default)]
struct Shared(Option<Class>, Option<u8>, Option<u8>);

impl Shared {
    fn with(mut self, shape: &Shape, ty: Numeric) -> Option<Shared> {
        let fits = |size: Size, shared: &mut Option<u8>, own: u8| match size {
            Size::Free => true,
            Size::Is(size) => size == own,
            Size::Shared | Size::Vector => *shared.get_or_insert(own) == own && (size == Size::Shared || own > 1),
        };
        let suits = shape.classes.contains(ty.class.into())
            && (!shape.shares_class || *self.0.get_or_insert(ty.class) == ty.class)
            && fits(shape.width, &mut self.1, ty.width)
            && fits(shape.lanes, &mut self.2, ty.lanes);
        suits.then_some(self)
    }
}

impl Specimen<'_> {
    /// `None` if `op` can't give `ty`.
    pub(super) fn choose_operands(&self, op: Op, ty: Type) -> Option<(Types, Vec<u32>)> {
        let (universe, formula) = (self.universe, self.formula);
        let numerics = |suits: &dyn Fn(Numeric) -> bool| {
            formula.pick_from(&universe.numerics().filter(|&it| suits(it)).collect::<Vec<_>>())
        };
        let types = match op {
            CopyObject => smallvec![ty],
            CompositeExtract | CompositeInsert => {
                let suits = |it: &&(Type, Type, _)| ty == if op == CompositeExtract { it.0 } else { it.1 };
                let (part, whole, path) =
                    formula.pick_from(&universe.parts.iter().filter(suits).collect::<Vec<_>>())?;
                let types = if op == CompositeExtract { smallvec![*whole] } else { smallvec![*part, *whole] };
                return Some((types, path.clone()));
            }
            CompositeConstruct if let Some(vector) = ty.numeric().filter(|it| it.lanes > 1) => {
                self.choose_pieces(vector)
            }
            CompositeConstruct | ConstantComposite => {
                Some(universe.layout.parts(ty).collect::<Types>()).filter(|it| !it.is_empty())?
            }
            VectorShuffle => {
                let result = ty.numeric().filter(|it| it.lanes > 1)?;
                let source = || numerics(&|it| it.lanes > 1 && it.scalar() == result.scalar());
                let (a, b) = (source()?, source()?);
                let lanes: Vec<u32> = (0..(a.lanes + b.lanes).into()).chain([u32::MAX]).collect();
                let picks = (0..result.lanes).map(|_| formula.pick_from(&lanes)).collect::<Option<_>>()?;
                return Some((smallvec![Type::Numeric(a), Type::Numeric(b)], picks));
            }
            Select => {
                let lanes = ty.numeric().map_or(1, |it| it.lanes);
                smallvec![
                    Type::Numeric(numerics(&|it| it.class == Class::Bool && [1, lanes].contains(&it.lanes))?),
                    ty,
                    ty
                ]
            }
            Bitcast => {
                let (to, bits) = (ty.numeric()?, |it: Numeric| u32::from(it.width) * u32::from(it.lanes));
                smallvec![Type::Numeric(numerics(&|it| it.class != Class::Bool && bits(it) == bits(to))?)]
            }
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
                let parts: Types = universe.layout.parts(ty).collect();
                let is_pair =
                    matches!(parts[..], [Type::Numeric(a), Type::Numeric(b)] if a == b && a.class == Class::Int);
                (is_pair && universe.layout.op(ty) == TypeStruct).then_some(parts)?
            }
            _ => match pure_signature(op)? {
                signature if signature.derived || op == GlslMatrixInverse => self.choose_matrices(op, ty)?,
                signature => self.choose_by_signature(op, &signature, ty.numeric()?)?,
            },
        };
        Some((types, Vec::new()))
    }

    /// Scalars and shorter vectors that fill a vector.
    fn choose_pieces(&self, vector: Numeric) -> Types {
        let (mut pieces, mut left) = (Types::new(), vector.lanes);
        while left > 0 {
            let lanes = 1 + self.formula.pick(left.min(vector.lanes - 1).into()) as u8;
            pieces.push(Type::Numeric(vector.with_lanes(lanes)));
            left -= lanes;
        }
        pieces
    }

    fn choose_by_signature(&self, op: Op, signature: &Signature, result: Numeric) -> Option<Types> {
        let mut shared = Shared::default().with(&signature.result, result)?;
        (!result.signed || signature.result.sign != Sign::Unsigned).then_some(())?;
        let must_resize = matches!(op, UConvert | SConvert | FConvert);
        let (mut types, mut usual_sign) = (Types::new(), (result.class == Class::Int).then_some(result.signed));
        for shape in signature.operands {
            let suits = |&ty: &Numeric| {
                let may_differ = shape.sign != Sign::OfResult && !self.has_mixed_signs.get();
                shared.with(shape, ty).is_some()
                    && (ty.class != Class::Int || may_differ || usual_sign.is_none_or(|signed| signed == ty.signed))
                    && !(must_resize && ty.width == result.width)
            };
            let ty = self.formula.pick_from(&self.universe.numerics().filter(suits).collect::<Vec<_>>())?;
            if ty.class == Class::Int && *usual_sign.get_or_insert(ty.signed) != ty.signed {
                self.has_mixed_signs.set(true);
            }
            shared = shared.with(shape, ty)?;
            types.push(Type::Numeric(ty));
        }
        Some(types)
    }

    fn choose_matrices(&self, op: Op, ty: Type) -> Option<Types> {
        let universe = self.universe;
        let pick = |suits: &dyn Fn(Numeric, u8) -> bool| {
            self.formula.pick_from(&universe.matrices().filter(|it| suits(it.1, it.2)).collect::<Vec<_>>())
        };
        let vector = |of: Numeric, lanes: u8| Type::Numeric(of.with_lanes(lanes));
        if let Type::Numeric(result) = ty {
            return match op {
                MatrixTimesVector => {
                    pick(&|column, _| column == result).map(|it| smallvec![it.0, vector(result, it.2)])
                }
                VectorTimesMatrix => pick(&|column, count| column.with_lanes(count) == result)
                    .map(|it| smallvec![Type::Numeric(it.1), it.0]),
                GlslDeterminant => pick(&|column, count| column == result.with_lanes(count) && result.lanes == 1)
                    .map(|it| smallvec![it.0]),
                _ => None,
            };
        }
        let (_, column, count) = universe.matrices().find(|it| it.0 == ty)?;
        Some(match op {
            MatrixTimesScalar => smallvec![ty, vector(column, 1)],
            Transpose => smallvec![universe.matrix(column.with_lanes(count), column.lanes)?],
            OuterProduct => smallvec![Type::Numeric(column), vector(column, count)],
            GlslMatrixInverse if column.lanes == count => smallvec![ty],
            MatrixTimesMatrix => {
                let (left, _, inner) = pick(&|other, _| other == column)?;
                smallvec![left, universe.matrix(column.with_lanes(inner), count)?]
            }
            _ => return None,
        })
    }
}
