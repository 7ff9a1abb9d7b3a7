//! The meaning of the matrix instructions. A vector is a matrix of one column.

use super::vectors::dot;
use super::{Outcome, Outcomes, Term};
use crate::spirv::Op::{self, *};

/// Column by column.
pub struct Matrix<'a> {
    pub rows: usize,
    pub entries: Vec<Term<'a>>,
}

impl<'a> Matrix<'a> {
    fn columns(&self) -> std::slice::Chunks<'_, Term<'a>> {
        self.entries.chunks(self.rows)
    }

    fn transposed(&self) -> Matrix<'a> {
        let entries = (0..self.rows).flat_map(|row| self.columns().map(move |column| column[row])).collect();
        Matrix { rows: self.columns().len(), entries }
    }

    fn times(&self, other: &Matrix<'a>) -> Option<Vec<Term<'a>>> {
        let rows = self.transposed();
        other.columns().flat_map(|column| rows.columns().map(move |row| dot(row, column))).collect()
    }

    fn cofactor(&self, row: usize, column: usize) -> Term<'a> {
        let kept = self.entries.iter().enumerate().filter(|(at, _)| at % self.rows != row && at / self.rows != column);
        let minor = Matrix { rows: self.rows - 1, entries: kept.map(|(_, &entry)| entry).collect() }.determinant();
        if (row + column).is_multiple_of(2) { minor } else { minor.fneg() }
    }

    fn determinant(&self) -> Term<'a> {
        if self.rows == 1 {
            return self.entries[0];
        }
        let term = |row: usize| self.entries[row].fmul(self.cofactor(row, 0));
        (1..self.rows).map(term).fold(term(0), Term::fadd)
    }
}

pub fn evaluate<'a>(op: Op, operands: &[Matrix<'a>]) -> Option<Outcomes<'a>> {
    let is_square = |matrix: &Matrix| (2..=4).contains(&matrix.rows) && matrix.columns().len() == matrix.rows;
    let entries = match (op, operands) {
        (Transpose, [matrix]) => matrix.transposed().entries,
        (MatrixTimesScalar, [matrix, factor]) => matrix.entries.iter().map(|it| it.fmul(factor.entries[0])).collect(),
        (MatrixTimesVector | MatrixTimesMatrix, [left, right]) => left.times(right)?,
        (VectorTimesMatrix, [vector, matrix]) => vector.transposed().times(matrix)?,
        (OuterProduct, [column, row]) => column.times(&row.transposed())?,
        (GlslDeterminant, [matrix]) if is_square(matrix) => vec![matrix.determinant()],
        (GlslMatrixInverse, [matrix]) if is_square(matrix) => {
            let (determinant, size) = (matrix.determinant(), matrix.rows);
            let entry = |at: usize| -> Outcome<'a> {
                matrix.cofactor(at / size, at % size).fdiv(determinant).unless(determinant.feq(determinant.float(0.0)))
            };
            return Some((0..size * size).map(entry).collect());
        }
        _ => return None,
    };
    Some(entries.into_iter().map(Term::always).collect())
}
