//! Functions and calls. A function calls only those written before it, so none is recursive.

use std::fmt::Display;

use super::control::{Exit, leave};
use super::module::{Id, list};
use super::statements::statements;
use super::types::Ty;
use super::values::{recent, value};
use super::variables::{fill, local, observe};
use super::writer::{Body, Pointer, Value, Writer};
use super::{Feature, Target, buffer, debug, workgroup};

/// It takes a value and two pointers, all of one type.
#[derive(Clone, Copy)]
pub struct Callee {
    id: Id,
    ty: Ty,
    has_result: bool,
}

pub struct Parameter {
    id: Id,
    type_id: Id,
}

pub fn define(
    w: &mut Writer,
    name: impl Display,
    result: Option<Ty>,
    parameters: &[Parameter],
    body: impl FnOnce(&mut Writer),
) {
    let (entry, result_id) = (w.module.fresh(), if let Some(ty) = result { w.module.ty(ty) } else { w.module.void() });
    let types = list(parameters.iter().map(|it| it.type_id));
    let signature = w.module.declare(format!("OpTypeFunction {result_id} {types}"));
    w.body = Body { block: entry, result, pointers: w.privates.clone(), ..Body::default() };
    debug::function(w, &name);
    body(w);
    leave(w, Exit::Return);

    let text = &mut w.module.functions;
    text.add(format!("{name} = OpFunction {result_id} None {signature}"));
    parameters.iter().for_each(|it| text.add(format!("{} = OpFunctionParameter {}", it.id, it.type_id)));
    text.add(format!("{entry} = OpLabel\n{}{}OpFunctionEnd", w.body.variables, w.body.code));
}

pub fn callee(w: &mut Writer) {
    let callee @ Callee { id, ty, .. } = Callee { id: w.module.fresh(), ty: w.any_type(), has_result: !w.one_in(4) };
    let type_id = w.module.ty(ty);
    let pointer = w.module.pointer("Function", type_id);
    let parameters = [type_id, pointer, pointer].map(|type_id| Parameter { id: w.module.fresh(), type_id });
    define(w, id, callee.has_result.then_some(ty), &parameters, |w| {
        buffer::enter(w);
        w.body.values.push(Value { ty, id: parameters[0].id });
        debug::value(w, ty, parameters[0].id);
        for parameter in &parameters[1..] {
            let pointer = Pointer { storage: "Function", pointee: ty, id: parameter.id };
            debug::local(w, pointer);
            w.body.pointers.push(pointer);
        }
        statements(w, 3, 2);
    });
    w.callees.push(callee);
}

/// The two pointers are often one.
pub fn call(w: &mut Writer, Callee { id, ty, has_result }: Callee) {
    let first = local(w, ty);
    // Only a variable or a parameter may be passed, and all pointers to Function memory in scope are such.
    let known = recent(&mut w.rng, &w.body.pointers, |it| it.storage == "Function" && it.pointee == ty);
    let second = known.filter(|_| w.rng.bool()).unwrap_or_else(|| local(w, ty));
    let operands = list([id, value(w, ty, 1), first.id, second.id]);
    if has_result {
        let result = w.emit("OpFunctionCall", ty, operands);
        buffer::output(w, ty, result);
    } else {
        call_procedure(w, operands);
    }
}

pub fn call_procedure(w: &mut Writer, operands: impl Display) {
    let (id, void) = (w.module.fresh(), w.module.void());
    w.line(format!("{id} = OpFunctionCall {void} {operands}"));
}

pub fn main(w: &mut Writer) {
    let group = w.has(Feature::Workgroup).then(|| workgroup::declare(w));
    w.module.modes.add(format!("OpExecutionMode %main LocalSize {} 1 1", group.map_or(1, |it| it.size)));
    define(w, "%main", None, &[], |w| {
        // The host's floats may be subnormal, which a device may flush.
        let matrix = buffer::enter(w).filter(|_| w.target == Target::Device);
        let in_scope = std::mem::take(&mut w.body.pointers);
        for pointer in w.uninitialised.clone().into_iter().chain(matrix) {
            fill(w, pointer, 0);
        }
        w.body.pointers = in_scope;

        if let Some(group) = group {
            workgroup::exchanges(w, group);
        }
        statements(w, if group.is_some() { 2 } else { 7 }, 2);
        // A function that isn't called would only be dropped.
        if let Some(&last) = w.callees.last() {
            call(w, last);
        }
        for _ in 0..w.body.pointers.len().min(3) {
            let index = w.rng.usize(..w.body.pointers.len());
            let pointer = w.body.pointers.remove(index);
            observe(w, pointer);
        }
    });
}
