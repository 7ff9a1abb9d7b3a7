//! Values of any type as rows of scalars, each of which may be undefined.
//!
//! SPIR-V has three degrees of that. An *undefined value*, as of `OpUndef`, is some value, so zero times it is zero.
//! *Poison*, as of too long a shift, spoils all that is computed from it; only an `OpSelect` that doesn't take it stops
//! it. *Undefined behaviour*, as of a division by zero, spoils the whole run, even if the result is never used.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::matrices::{self, Matrix};
use super::typing::Type;
use super::{Dialect, Domain, Operation, Outcome, Outcomes, Term, pairs};
use crate::spirv::Op::{self, *};
use crate::spirv::traits::Traits;
use crate::spirv::{AnyId, Constant, Lane, Module, Numeric, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub value: Lane,
    /// Zero, [`UNDEFINED`] or [`POISON`].
    pub undefined: Lane,
}

/// Two bits each, such that the union of two is the worse.
pub const UNDEFINED: u64 = 1;
pub const POISON: u64 = 3;
pub const FLAG: Numeric = Numeric::int(2, false);

pub type Cells = SmallVec<[Cell; 4]>;

/// A pointer takes this many cells, and a handle one. They count as 64-bit integers.
pub const POINTER_CELLS: usize = 3;
const OPAQUE: Numeric = Numeric::int(64, false);

/// The number of cells that each of a module's types has.
pub struct Layout<'a> {
    pub module: &'a Module,
    sizes: FxHashMap<TypeId, Extent>,
}

#[derive(Clone, Copy)]
struct Extent {
    scalars: usize,
    parts: usize,
}

impl<'a> Layout<'a> {
    pub fn new(module: &'a Module) -> Layout<'a> {
        Layout { module, sizes: FxHashMap::default() }
    }

    /// Adds a type after its parts. `length` is that of an array.
    pub fn declare(&mut self, ty: TypeId, length: Option<u64>) {
        let parts = self.module.part_count(ty).or(length).unwrap_or(0) as usize;
        let size_of = |&part: &u32| self.size(self.as_type(TypeId(part)));
        let size = match self.module.definition_of(ty) {
            Some((TypeStruct, members)) => members.iter().map(size_of).fold(0, usize::saturating_add),
            Some((TypeMatrix | TypeArray | TypeRuntimeArray, [element, ..])) => size_of(element).saturating_mul(parts),
            _ => return,
        };
        self.sizes.insert(ty, Extent { scalars: size, parts });
    }

    pub fn as_type(&self, ty: TypeId) -> Type {
        self.module.numeric(ty).map_or(Type::Declared(ty), Type::Numeric)
    }

    pub fn op(&self, ty: Type) -> Op {
        match ty {
            Type::Numeric(numeric) => numeric.op(),
            Type::Declared(id) => self.module.op_of(id),
            Type::Planned(_) => Unknown,
        }
    }

    pub fn type_of(&self, value: impl AnyId) -> Option<Type> {
        Some(self.as_type(self.module.type_of(value)?))
    }

    fn extent(&self, ty: Type) -> Extent {
        match ty {
            Type::Numeric(Numeric { lanes, .. }) => {
                Extent { scalars: lanes.into(), parts: if lanes > 1 { lanes.into() } else { 0 } }
            }
            Type::Declared(id) if let Some(&known) = self.sizes.get(&id) => known,
            _ if self.op(ty) == TypePointer => Extent { scalars: POINTER_CELLS, parts: 0 },
            _ => Extent { scalars: usize::from(self.op(ty) != TypeVoid), parts: 0 },
        }
    }

    pub fn size(&self, ty: Type) -> usize {
        self.extent(ty).scalars
    }

    pub fn part_count(&self, ty: Type) -> usize {
        self.extent(ty).parts
    }

    /// The type of a part, and the number of cells before it.
    pub fn part(&self, ty: Type, index: usize) -> Option<(Type, usize)> {
        match ty {
            _ if index >= self.part_count(ty) => None,
            Type::Declared(id) if let Some((TypeStruct, members)) = self.module.definition_of(id) => {
                let before = members[..index].iter().map(|&member| self.size(self.as_type(TypeId(member))));
                Some((self.as_type(TypeId(members[index])), before.fold(0, usize::saturating_add)))
            }
            Type::Declared(id) => {
                let element = self.as_type(self.module.part_type(id, None)?);
                Some((element, index.saturating_mul(self.size(element))))
            }
            _ => Some((Type::Numeric(ty.numeric()?.scalar()), index)),
        }
    }

    pub fn parts(&self, ty: Type) -> impl DoubleEndedIterator<Item = Type> {
        (0..self.part_count(ty)).filter_map(move |index| Some(self.part(ty, index)?.0))
    }

    fn follow(&self, ty: Type, path: &[u32]) -> Option<(Type, usize)> {
        path.iter().try_fold((ty, 0), |(ty, at), &index| self.part(ty, index as usize).map(|it| (it.0, at + it.1)))
    }

    /// The type of each cell.
    pub fn scalars(&self, ty: Type) -> SmallVec<[Numeric; 4]> {
        let (mut scalars, mut pending) = (SmallVec::new(), SmallVec::<[Type; 4]>::from_slice(&[ty]));
        while let Some(ty) = pending.pop() {
            match (ty, self.extent(ty)) {
                (Type::Numeric(numeric), Extent { scalars: size, .. }) => {
                    scalars.extend(std::iter::repeat_n(numeric.scalar(), size))
                }
                (_, Extent { scalars: size @ 0, .. } | Extent { scalars: size, parts: 0 }) => {
                    scalars.extend(std::iter::repeat_n(OPAQUE, size))
                }
                _ => pending.extend(self.parts(ty).rev()),
            }
        }
        scalars
    }
}

#[derive(Clone, Copy)]
pub struct Datum<'a> {
    pub ty: Type,
    pub cells: &'a [Cell],
}

#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub layout: &'a Layout<'a>,
    pub domain: &'a dyn Domain,
    pub dialect: Dialect,
}

impl<'a> Evaluator<'a> {
    /// `None` if the instruction has no stated meaning, or the operands don't suit it.
    pub fn evaluate(&self, op: Op, ty: Type, operands: &[Datum], literals: &[u32]) -> Option<Cells> {
        let layout = self.layout;
        let cells = match (op, operands) {
            (CopyObject | CopyLogical | CompositeConstruct | ConstantComposite | SpecConstantComposite, _) => {
                operands.iter().flat_map(|it| it.cells).copied().collect()
            }
            (CompositeExtract, [whole]) => {
                let (part, start) = layout.follow(whole.ty, literals)?;
                whole.cells.get(start..)?.get(..layout.size(part))?.into()
            }
            (CompositeInsert, [part, whole]) => {
                let (mut cells, (_, start)) = (Cells::from(whole.cells), layout.follow(whole.ty, literals)?);
                cells.get_mut(start..)?.get_mut(..part.cells.len())?.copy_from_slice(part.cells);
                cells
            }
            (Select, [condition, a, b]) => self.select(ty, condition.cells, a.cells, b.cells)?,
            (Transpose | OuterProduct | GlslDeterminant | GlslMatrixInverse, _)
            | (MatrixTimesScalar | MatrixTimesVector | VectorTimesMatrix | MatrixTimesMatrix, _) => {
                self.on_matrices(op, operands)?
            }
            _ if let Type::Numeric(ty) = ty => self.on_vectors(op, ty, operands, literals)?,
            _ => self.pair(op, layout.part(ty, 1)?.0.numeric()?, operands)?,
        };
        (cells.len() == layout.size(ty)).then_some(cells)
    }

    fn term(&self, width: u8, lane: Lane) -> Term<'a> {
        Term { domain: self.domain, width, lane }
    }

    pub fn flag(&self, cell: &Cell) -> Term<'a> {
        self.term(FLAG.width, cell.undefined)
    }

    /// The flag of the cell that is least defined.
    pub fn worst<'c>(&self, cells: impl IntoIterator<Item = &'c Cell>) -> Term<'a> {
        let none = Term::literal(self.domain, FLAG.width, 0);
        cells.into_iter().filter(|cell| cell.undefined != none.lane).fold(none, |any, cell| any | self.flag(cell))
    }

    fn select(&self, ty: Type, condition: &[Cell], a: &[Cell], b: &[Cell]) -> Option<Cells> {
        let one = |(index, scalar): (usize, Numeric)| {
            let (condition, a, b) = (condition.get(index).or(condition.first())?, a.get(index)?, b.get(index)?);
            let choose = |width, a, b| self.term(1, condition.value).choose(self.term(width, a), self.term(width, b));
            let undefined = choose(FLAG.width, a.undefined, b.undefined) | self.flag(condition);
            Some(Cell { value: choose(scalar.width, a.value, b.value).lane, undefined: undefined.lane })
        };
        self.layout.scalars(ty).into_iter().enumerate().map(one).collect()
    }

    fn on_vectors(&self, op: Op, ty: Numeric, operands: &[Datum], literals: &[u32]) -> Option<Cells> {
        let values = constants(operands)?;
        let operation = Operation { op, ty, operands: &values, literals };
        let outcomes = operation.evaluate(self.domain, self.dialect)?;
        let any = self.worst(operands.iter().flat_map(|it| it.cells));
        if any.lane == any.int(0).lane {
            return Some(cells(op, outcomes, |_| any));
        }
        if matches!(op, VectorShuffle | VectorExtractDynamic | VectorInsertDynamic) {
            return self.moved(&operation, outcomes, operands);
        }
        let mixes_lanes = matches!(op, GlslCross | GlslNormalize | GlslFaceForward | GlslReflect | GlslRefract)
            || values.iter().any(|it| it.ty.lanes > 1 && it.ty.lanes != ty.lanes);
        Some(cells(op, outcomes, |lane| if mixes_lanes { any } else { self.lane_undefined(op, ty, operands, lane) }))
    }

    /// Undefinedness goes the way of the lanes that it belongs to.
    fn moved(&self, operation: &Operation, outcomes: Outcomes<'a>, operands: &[Datum]) -> Option<Cells> {
        let (sources, index) = operands.split_at(operands.len() - usize::from(operation.op != VectorShuffle));
        let mut flags: SmallVec<[Constant; 3]> = operation.operands.into();
        for (flags, source) in flags.iter_mut().zip(sources) {
            let lanes = source.cells.iter().map(|cell| cell.undefined).collect();
            *flags = Constant { ty: FLAG.with_lanes(flags.ty.lanes), lanes };
        }
        let ty = FLAG.with_lanes(operation.ty.lanes);
        let moved = Operation { ty, operands: &flags, ..*operation }.evaluate(self.domain, self.dialect)?;
        let no_index = self.worst(index.iter().flat_map(|it| it.cells));
        Some(cells(operation.op, outcomes, |lane| moved[lane].value | no_index))
    }

    fn lane_undefined(&self, op: Op, ty: Numeric, operands: &[Datum], lane: usize) -> Term<'a> {
        let own = || operands.iter().map(|it| &it.cells[lane.min(it.cells.len() - 1)]);
        let Some(deciding) = op.deciding_bits() else { return self.worst(own()) };
        let decides = |cell: &Cell| self.flag(cell).is(0) & self.term(ty.width, cell.value).is(deciding);
        let worst = self.worst(own());
        own().fold(worst, |flag, cell| (worst.is(UNDEFINED.into()) & decides(cell)).choose(flag.int(0), flag))
    }

    fn on_matrices(&self, op: Op, operands: &[Datum]) -> Option<Cells> {
        let matrix = |it: &Datum, of_cell: &dyn Fn(u8, &Cell) -> Term<'a>| {
            let column = it.ty.numeric().or_else(|| self.layout.part(it.ty, 0)?.0.numeric())?;
            let entries = it.cells.iter().map(|cell| of_cell(column.width, cell)).collect();
            (it.cells.len() == self.layout.size(it.ty)).then(|| Matrix { rows: column.lanes.into(), entries })
        };
        let evaluate = |of_cell: &dyn Fn(u8, &Cell) -> Term<'a>| {
            matrices::evaluate(op, &operands.iter().map(|it| matrix(it, of_cell)).collect::<Option<Vec<_>>>()?)
        };
        let outcomes = evaluate(&|width, cell| self.term(width, cell.value))?;
        if op == Transpose {
            let moved = evaluate(&|_, cell| self.flag(cell))?;
            return Some(cells(op, outcomes, |index| moved[index].value));
        }
        let any = self.worst(operands.iter().flat_map(|it| it.cells));
        Some(cells(op, outcomes, |_| any))
    }

    /// Whether an instruction's behaviour is undefined on these operands.
    pub fn traps(&self, op: Op, ty: Type, operands: &[Datum]) -> Term<'a> {
        let own = || {
            let (ty, mut values) = (ty.numeric().filter(|_| op.has(Traits::TRAPS))?, constants(operands)?);
            if matches!(op, SDiv | SRem | SMod) {
                // A dividend that is not defined may be the one that overflows.
                for (lane, cell) in values.first_mut()?.lanes.iter_mut().zip(operands[0].cells) {
                    let dividend = self.term(ty.width, *lane);
                    *lane = self.flag(cell).is(0).choose(dividend, dividend.sign_bit()).lane;
                }
            }
            // What Vulkan adds to the undefined cases is only poison.
            let outcomes =
                Operation { op, ty, operands: &values, literals: &[] }.evaluate(self.domain, Dialect::Kernel)?;
            // That is the divisor, the index or the float, and it may be anything.
            let is_unknown = !self.worst(operands.last()?.cells).is(0);
            Some(outcomes.iter().fold(is_unknown, |any, it| any | it.undefined))
        };
        own().unwrap_or(Term::literal(self.domain, 1, 0))
    }

    /// The cells of both results of an instruction that gives two, where the second has the type `second`.
    pub fn pair(&self, op: Op, second: Numeric, operands: &[Datum]) -> Option<Cells> {
        let lanes = usize::from(second.lanes);
        let mut outcomes: [Outcomes; 2] = [smallvec![], smallvec![]];
        for lane in 0..lanes {
            let term = |it: &Datum| Some(self.term(it.ty.numeric()?.width, it.cells.get(lane)?.value));
            let terms: SmallVec<[Term; 2]> = operands.iter().map(term).collect::<Option<_>>()?;
            outcomes.iter_mut().zip(pairs::evaluate(op, second.width, &terms)?).for_each(|(all, one)| all.push(one));
        }
        let undefined = |index: usize| self.lane_undefined(op, second, operands, index % lanes);
        Some(cells(op, outcomes.into_iter().flatten(), undefined))
    }
}

fn constants(operands: &[Datum]) -> Option<SmallVec<[Constant; 3]>> {
    let constant = |it: &Datum| {
        let ty = it.ty.numeric().filter(|ty| usize::from(ty.lanes) == it.cells.len())?;
        Some(Constant { ty, lanes: it.cells.iter().map(|cell| cell.value).collect() })
    };
    operands.iter().map(constant).collect()
}

fn cells<'a>(op: Op, outcomes: impl IntoIterator<Item = Outcome<'a>>, inherited: impl Fn(usize) -> Term<'a>) -> Cells {
    let own = if op == VectorShuffle { UNDEFINED } else { POISON };
    let cell = |(index, it): (usize, Outcome<'a>)| {
        let flag = inherited(index);
        let is_defined = it.undefined.lane == flag.truth(false).lane;
        let flag = if is_defined { flag } else { flag | it.undefined.choose(flag.int(own.into()), flag.int(0)) };
        Cell { value: it.value.lane, undefined: flag.lane }
    };
    outcomes.into_iter().enumerate().map(cell).collect()
}
