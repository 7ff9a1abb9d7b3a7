//! A test's term as a function of a module, and that function as a term again.

use super::Sample;
use crate::analysis::Db;
use crate::drivers::Selection;
use crate::drivers::load::from_text;
use crate::execution::commit::Rewriter;
use crate::execution::plan::Skip;
use crate::execution::{Matcher, Scratch};
use crate::language::Problem;
use crate::language::program::{Example, Subject, Test};
use crate::spirv::names::Names;
use crate::spirv::{Constant, FunctionId, Id, Module, Op, disassemble};

/// A longer term is cut short here. Rules can make one that doubles at each step.
const LONGEST: usize = 1 << 16;

/// What is expected joins the module of its `input`, and has that term's type.
pub fn build(selection: &Selection, test: &Test, example: &Example, input: Option<&Sample>) -> Result<Sample, Problem> {
    let is_input = matches!(&test.subject, Subject::Term(own) if own.helper == example.helper);
    let failed = |why: String| {
        Problem::new(if is_input { test.span } else { test.expected_span }, "this term can't be built").help(why)
    };
    let empty =
        || from_text("OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450", test.environment);
    let module = input.map_or_else(empty, |input| Ok(input.module.clone())).map_err(|error| failed(error.message))?;
    let mut rewriter = Rewriter::new(Db::new(module, test.environment));
    let unbuilt = |skip: Skip| failed(skip.to_string().replace("the right side", "it").replace("the matched", "its"));

    let mut types = Vec::new();
    for ty in &example.types {
        let plan =
            Matcher::new(selection.context(rewriter.db()), &mut Scratch::default()).plan_type(ty).map_err(unbuilt)?;
        let id = rewriter.add_declarations(&plan).expect("the plan of a type gives that type");
        types.push(rewriter.editor.db.as_type(id.as_type()));
    }
    let result = input.and_then(|input| rewriter.editor.db.type_of(input.function?));
    let instance = Matcher::new(selection.context(rewriter.db()), &mut Scratch::default()).instantiate(
        example.helper,
        types,
        result,
    );
    let function = rewriter.add_function(&*instance.map_err(unbuilt)?);
    rewriter.finalise().map_err(|overflow| failed(overflow.to_string()))?;
    Ok(Sample { module: rewriter.editor.db.module, function: Some(function), names: Names::numeric() })
}

/// What two functions return. They read the same if they differ only in the order of commutative operands and in
/// the signedness of what is computed on the way.
pub fn show(functions: [(&Module, FunctionId); 2]) -> [String; 2] {
    let with = |style: Style| functions.map(|(module, function)| returned(module, function, style) + "\n");
    let ([wanted, found], plain) = (with(Style::Canonical), with(Style::Plain));
    match plain {
        _ if wanted == found => [wanted, found],
        [a, b] if a == b => [wanted, found],
        plain => plain,
    }
}

pub fn of_function(module: &Module, function: FunctionId) -> String {
    returned(module, function, Style::Plain)
}

fn returned(module: &Module, function: FunctionId, style: Style) -> String {
    let mut text = String::new();
    let returns = module.body(function).filter(|&inst| module.op(inst) == Op::ReturnValue);
    returns.for_each(|inst| write(module, module.id_operands(inst)[0], style, &mut text));
    text
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Plain,
    Canonical,
}

fn write(module: &Module, id: Id, style: Style, text: &mut String) {
    let Some(inst) = module.definition(id).filter(|_| text.len() < LONGEST) else { return };
    let unsigned = module.numeric_of(id).filter(|_| style == Style::Canonical).map(|ty| ty.with_sign(false));
    if let Some(constant) = module.constant(id) {
        let is_splat = constant.lanes.iter().all(|&lane| lane == constant.lanes[0]);
        return *text += &match unsigned {
            Some(ty) => format!("{} as {ty}", Constant { ty, ..constant }),
            None if is_splat => Constant::splat(constant.ty.scalar(), constant.lanes[0]).to_string(),
            None => constant.to_string(),
        };
    }
    let op = module.op(inst);
    if matches!(op, Op::FunctionParameter | Op::Function | Op::Phi) {
        let sigil = if op == Op::Function { "" } else { "%" };
        return *text += &format!("{sigil}{}", module.name(id).unwrap_or_else(|| id.to_string()));
    }
    let operand = |span: crate::spirv::operands::Span| {
        let mut own = String::new();
        match span.kind.filter(|kind| kind.is_id()) {
            Some(_) => write(module, module.id_operands(inst)[span.words.start], style, &mut own),
            None => own = disassemble::operand(module, inst, &span, &Names::numeric()).unwrap_or_default(),
        }
        own
    };
    let mut operands: Vec<String> = module.spans(inst).map(operand).collect();
    if style == Style::Canonical && op.is_commutative() {
        operands[..2].sort();
    }
    *text += &if op == Op::FunctionCall { operands.remove(0) } else { op.to_string() };
    *text += &format!("{}({})", unsigned.map_or(String::new(), |ty| format!("<{ty}>")), operands.join(", "));
}
