//! Looking for an answer among edge values and seeded random ones.

use super::formula::Node;
use super::query::Question;
use crate::semantics::samples::{edge, random, tame};
use crate::spirv::{Class, Numeric};

impl Question {
    /// A value for each node that makes every root true. With `tame_floats`, floats are such as hardly round.
    pub fn sample(&self, tries: usize, tame_floats: bool) -> Option<Vec<u64>> {
        let (mut rng, mut values) = (fastrand::Rng::with_seed(0), vec![0; self.nodes.len()]);
        let supports: Vec<_> = self.roots.iter().map(|&root| (root, self.support(root))).collect();
        let all: Vec<_> = (0..self.nodes.len()).filter(|&it| matches!(self.nodes[it], Node::Variable(_))).collect();
        for _ in 0..if all.is_empty() { 1 } else { tries } {
            let Some(failed) = self.evaluate(&mut values) else { return Some(values) };
            // Changing only what bears on a failed assumption keeps those that hold.
            let suspects = &supports.iter().find(|it| it.0 == failed)?.1;
            let changed = match rng.u8(..4) {
                0 => &all[..],
                _ => std::slice::from_ref(rng.choice(suspects)?),
            };
            for &variable in changed {
                let Node::Variable(ty) = self.nodes[variable] else { continue };
                values[variable] = match ty.class {
                    Class::Float if tame_floats => tame(ty, &mut rng),
                    _ => self.candidate(ty, &values, &mut rng),
                };
            }
        }
        None
    }

    fn candidate(&self, ty: Numeric, values: &[u64], rng: &mut fastrand::Rng) -> u64 {
        let other = rng.usize(..values.len());
        match rng.u8(..8) {
            0..4 => edge(ty, rng),
            4..6 if self.nodes[other].width() == ty.width => {
                values[other].wrapping_add_signed([0, 0, 1, -1][rng.usize(..4)]) & ty.mask()
            }
            _ => random(ty, rng),
        }
    }
}
