//! How many words a module gains or loses by an improvement, with the constants that come and go.

use super::extract::Improvement;
use crate::analysis::Db;
use crate::execution::plan::Operand;
use crate::spirv::constants::spell_scalar;
use crate::spirv::module::Words;
use crate::spirv::{Constant, Id, Op};

fn words_to_declare(db: &Db, Constant { ty, lanes }: &Constant) -> usize {
    let (scalar, mut parts, mut words) = (db.module.find_numeric(ty.scalar()), Words::new(), 0);
    for (index, &bits) in lanes.iter().enumerate() {
        let (op, operands) = spell_scalar(ty.scalar(), bits);
        let found = scalar.and_then(|scalar| db.find_declaration(op, Some(scalar), &operands));
        words += if found.is_some() || lanes[..index].contains(&bits) { 0 } else { op.head() + operands.len() };
        parts.extend(found.map(Id::word));
    }
    let whole = db.module.find_numeric(*ty);
    if lanes.len() > 1 && whole.and_then(|ty| db.find_declaration(Op::ConstantComposite, Some(ty), &parts)).is_none() {
        words += Op::ConstantComposite.head() + lanes.len();
    }
    words + if whole.is_none() { Op::TypeVector.head() + 2 } else { 0 }
}

impl Improvement {
    /// Whether the module gains at most `spare_words`.
    pub fn fits(&self, db: &Db, spare_words: usize) -> bool {
        let (module, plan) = (&db.module, &self.plan);
        let words_of =
            |operand: &Operand| if let Operand::Constant(it) = operand { words_to_declare(db, it) } else { 0 };
        let steps = plan.steps.iter().map(|step| step.op.head() + step.operands.len());
        let gained: usize = steps.chain(plan.operands().map(words_of)).sum();
        let mut freed = spare_words + self.lost.iter().map(|&inst| module.words(inst).len()).sum::<usize>();
        let mut released: Vec<Id> =
            self.lost.iter().filter(|_| gained > freed).flat_map(|&inst| module.used_by(inst)).collect();
        let mut next = 0;
        while let Some(&id) = released.get(next).filter(|_| gained > freed) {
            next += 1;
            let is_last_use = released[..next].iter().filter(|&&it| it == id).count() == module.use_count(id) as usize;
            let goes = is_last_use && module.op_of(id).is_constant() && plan.operands().all(|it| it.id() != Some(id));
            if let Some(inst) = module.definition(id).filter(|_| goes) {
                freed += module.words(inst).len();
                released.extend(module.used_by(inst));
            }
        }
        gained <= freed
    }
}
