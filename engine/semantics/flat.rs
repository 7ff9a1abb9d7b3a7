//! Values of any type as rows of scalars, each of which may be undefined.
//!
//! What is computed from an undefined scalar is undefined, unless the other operand decides the result alone.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::matrices::{self, Matrix};
use super::typing::Type;
use super::{Dialect, Domain, Operation, Outcome, Outcomes, Term, pairs};
use crate::spirv::Op::{self, *};
use crate::spirv::{Constant, Id, Lane, Module, Numeric};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub value: Lane,
    /// A boolean.
    pub undefined: Lane,
}

pub type Cells = SmallVec<[Cell; 4]>;

/// A pointer takes this many cells, and a handle one. They count as 64-bit integers.
pub const POINTER_CELLS: usize = 3;
const OPAQUE: Numeric = Numeric::int(64, false);

/// The number of cells that each of a module's types has.
pub struct Layout<'a> {
    pub module: &'a Module,
    /// With the number of its parts.
    sizes: FxHashMap<Id, (usize, usize)>,
}

impl<'a> Layout<'a> {
    pub fn new(module: &'a Module) -> Layout<'a> {
        Layout { module, sizes: FxHashMap::default() }
    }

    /// Adds a type after its parts. `length` is that of an array.
    pub fn declare(&mut self, ty: Id, length: Option<u64>) {
        let parts = self.module.part_count(ty).or(length).unwrap_or(0) as usize;
        let size_of = |&part: &Id| self.size(self.as_type(part));
        let size = match self.module.definition_of(ty) {
            Some((TypeStruct, members)) => members.iter().map(size_of).fold(0, usize::saturating_add),
            Some((TypeMatrix | TypeArray | TypeRuntimeArray, [element, ..])) => size_of(element).saturating_mul(parts),
            _ => return,
        };
        self.sizes.insert(ty, (size, parts));
    }

    pub fn as_type(&self, ty: Id) -> Type {
        self.module.numeric(ty).map_or(Type::Declared(ty), Type::Numeric)
    }

    pub fn op(&self, ty: Type) -> Op {
        match ty {
            Type::Numeric(numeric) => numeric.op(),
            Type::Declared(id) => self.module.op_of(id),
            Type::Planned(_) => Unknown,
        }
    }

    fn measures(&self, ty: Type) -> (usize, usize) {
        match ty {
            Type::Numeric(Numeric { lanes, .. }) => (lanes.into(), if lanes > 1 { lanes.into() } else { 0 }),
            Type::Declared(id) if let Some(&known) = self.sizes.get(&id) => known,
            _ if self.op(ty) == TypePointer => (POINTER_CELLS, 0),
            _ => (usize::from(self.op(ty) != TypeVoid), 0),
        }
    }

    pub fn size(&self, ty: Type) -> usize {
        self.measures(ty).0
    }

    pub fn part_count(&self, ty: Type) -> usize {
        self.measures(ty).1
    }

    /// The type of a part, and the number of cells before it.
    pub fn part(&self, ty: Type, index: usize) -> Option<(Type, usize)> {
        match ty {
            _ if index >= self.part_count(ty) => None,
            Type::Declared(id) if let Some((TypeStruct, members)) = self.module.definition_of(id) => {
                let before = members[..index].iter().map(|&member| self.size(self.as_type(member)));
                Some((self.as_type(members[index]), before.fold(0, usize::saturating_add)))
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
            match (ty, self.measures(ty)) {
                (Type::Numeric(numeric), (size, _)) => scalars.extend(std::iter::repeat_n(numeric.scalar(), size)),
                (_, (size @ 0, _) | (size, 0)) => scalars.extend(std::iter::repeat_n(OPAQUE, size)),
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

    /// Whether any of the cells is undefined.
    pub fn any_undefined<'c>(&self, cells: impl IntoIterator<Item = &'c Cell>) -> Term<'a> {
        let never = Term::literal(self.domain, 1, 0);
        let doubtful = cells.into_iter().filter(|cell| cell.undefined != never.lane);
        doubtful.fold(never, |any, cell| any | self.term(1, cell.undefined))
    }

    fn select(&self, ty: Type, condition: &[Cell], a: &[Cell], b: &[Cell]) -> Option<Cells> {
        let one = |(index, scalar): (usize, Numeric)| {
            let (condition, a, b) = (condition.get(index).or(condition.first())?, a.get(index)?, b.get(index)?);
            let choose = |width, a, b| self.term(1, condition.value).choose(self.term(width, a), self.term(width, b));
            let undefined = choose(1, a.undefined, b.undefined) | self.term(1, condition.undefined);
            Some(Cell { value: choose(scalar.width, a.value, b.value).lane, undefined: undefined.lane })
        };
        self.layout.scalars(ty).into_iter().enumerate().map(one).collect()
    }

    fn on_vectors(&self, op: Op, ty: Numeric, operands: &[Datum], literals: &[u32]) -> Option<Cells> {
        let constant = |it: &Datum| {
            let ty = it.ty.numeric().filter(|ty| usize::from(ty.lanes) == it.cells.len())?;
            Some(Constant { ty, lanes: it.cells.iter().map(|cell| cell.value).collect() })
        };
        let values: SmallVec<[Constant; 3]> = operands.iter().map(constant).collect::<Option<_>>()?;
        let operation = Operation { op, ty, operands: &values, literals };
        let outcomes = operation.evaluate(self.domain, self.dialect)?;
        let any = self.any_undefined(operands.iter().flat_map(|it| it.cells));
        if any.lane == any.truth(false).lane {
            return Some(cells(outcomes, |_| any));
        }
        if matches!(op, VectorShuffle | VectorExtractDynamic | VectorInsertDynamic) {
            return self.moved(&operation, outcomes, operands);
        }
        let mixes_lanes = matches!(op, GlslCross | GlslNormalize | GlslFaceForward | GlslReflect | GlslRefract)
            || values.iter().any(|it| it.ty.lanes > 1 && it.ty.lanes != ty.lanes);
        Some(cells(outcomes, |lane| if mixes_lanes { any } else { self.lane_undefined(op, ty, operands, lane) }))
    }

    /// Undefinedness goes the way of the lanes that it belongs to.
    fn moved(&self, operation: &Operation, outcomes: Outcomes<'a>, operands: &[Datum]) -> Option<Cells> {
        let (sources, index) = operands.split_at(operands.len() - usize::from(operation.op != VectorShuffle));
        let mut flags: SmallVec<[Constant; 3]> = operation.operands.into();
        for (flags, source) in flags.iter_mut().zip(sources) {
            let lanes = source.cells.iter().map(|cell| cell.undefined).collect();
            *flags = Constant { ty: Numeric::BOOL.with_lanes(flags.ty.lanes), lanes };
        }
        let ty = Numeric::BOOL.with_lanes(operation.ty.lanes);
        let moved = Operation { ty, operands: &flags, ..*operation }.evaluate(self.domain, self.dialect)?;
        let no_index = self.any_undefined(index.iter().flat_map(|it| it.cells));
        Some(cells(outcomes, |lane| moved[lane].value | no_index))
    }

    fn lane_undefined(&self, op: Op, ty: Numeric, operands: &[Datum], lane: usize) -> Term<'a> {
        let own = || operands.iter().map(|it| &it.cells[lane.min(it.cells.len() - 1)]);
        let Some(deciding) = op.deciding_bits() else { return self.any_undefined(own()) };
        let decides = |cell: &Cell| !self.term(1, cell.undefined) & self.term(ty.width, cell.value).is(deciding);
        own().fold(self.any_undefined(own()), |undefined, cell| undefined & !decides(cell))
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
            let moved = evaluate(&|_, cell| self.term(1, cell.undefined))?;
            return Some(cells(outcomes, |index| moved[index].value));
        }
        let any = self.any_undefined(operands.iter().flat_map(|it| it.cells));
        Some(cells(outcomes, |_| any))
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
        Some(cells(outcomes.into_iter().flatten(), undefined))
    }
}

fn cells<'a>(outcomes: impl IntoIterator<Item = Outcome<'a>>, inherited: impl Fn(usize) -> Term<'a>) -> Cells {
    let cell = |(index, it): (usize, Outcome<'a>)| Cell {
        value: it.value.lane,
        undefined: (it.undefined | inherited(index)).lane,
    };
    outcomes.into_iter().enumerate().map(cell).collect()
}
