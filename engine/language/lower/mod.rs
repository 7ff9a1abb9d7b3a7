//! Checked trees to flat code.

mod assembler;
mod conditions;
mod expressions;
mod patterns;
mod translate;

use self::assembler::Assembler;
use self::translate::{Subject, Translator};
use super::code::{Code, Input, Operation, Register};
use super::tree::{Condition, Expr, Pattern};

/// The code of a rule's variant, which yields at each match.
pub fn variant<'a>(
    pattern: &Pattern,
    conditions: impl Iterator<Item = &'a Condition>,
    action: &Expr,
    slots: usize,
    is_check: bool,
) -> Code {
    let mut translator = Translator::new(Assembler::new(slots));
    (translator.doubts, translator.is_observed) = (is_check.then(Vec::new), !is_check);
    let stop = translator.code.stop();
    translator.is_matching = true;
    let matched = translator.pattern(pattern, Subject::Root, stop);
    let retry = conditions.fold(matched, |retry, condition| translator.condition(condition, retry));
    translator.code.emit(Operation::Yield, retry);
    translator.is_matching = false;
    translator.finish(action)
}

/// The code of a recursive `def`, or of any expression that stands alone.
pub fn expression(body: &Expr, slots: usize) -> Code {
    let mut translator = Translator::new(Assembler::new(slots));
    translator.doubts = Some(Vec::new());
    translator.finish(body)
}

/// The code of a `fn`. It starts by giving the result's type, if the arguments' types match. Those follow the `slots`.
pub fn helper(types: &[Pattern], result: &Expr, body: &Expr, slots: usize) -> Code {
    let mut translator = Translator::new(Assembler::new(slots + types.len()));
    let stop = translator.code.stop();
    for (register, pattern) in (slots as u32..).zip(types) {
        translator.pattern(pattern, Subject::Value(Input::Register(Register(register))), stop);
    }
    let result = translator.value(result, stop);
    translator.code.emit(Operation::Return(result), stop);
    translator.finish(body)
}
