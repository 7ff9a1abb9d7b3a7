//! Seeded random compute shaders that are valid, as assembly. They repeat values and favour edge constants, so that
//! rules find much to match.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::RangeInclusive;

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ty {
    /// One of `b`, `u`, `i` and `f`.
    class: char,
    width: u32,
    lanes: u32,
}

const U32: Ty = Ty { class: 'u', width: 32, lanes: 1 };
const BOOL: Ty = Ty { class: 'b', width: 1, lanes: 1 };
const SCALARS: [(char, u32); 10] =
    [('u', 32), ('i', 32), ('f', 32), ('u', 32), ('i', 32), ('b', 1), ('u', 8), ('i', 16), ('u', 64), ('i', 64)];
/// The words of the one buffer. The first half is indexed at run time, and the second takes the results.
const WORDS: u32 = 64;

impl fmt::Display for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}x{}", self.class, self.width, self.lanes)
    }
}

impl Ty {
    fn with_lanes(self, lanes: u32) -> Ty {
        Ty { lanes, ..self }
    }

    fn is_int(self) -> bool {
        matches!(self.class, 'u' | 'i')
    }
}

struct Writer {
    rng: Rng,
    types: BTreeSet<Ty>,
    constants: BTreeSet<(Ty, String)>,
    /// Each with the types of its result, its value parameter and its two pointer parameters.
    functions: Vec<(String, Ty)>,
    text: String,
    variables: String,
    /// What dominates the place being written.
    values: Vec<(Ty, String)>,
    pointers: Vec<(Ty, String)>,
    block: String,
    ids: u32,
    results: u32,
}

pub fn program(seed: u64) -> String {
    let (types, constants, functions, text, variables, values, pointers, block) = Default::default();
    let rng = Rng::with_seed(seed);
    let mut writer =
        Writer { rng, types, constants, functions, text, variables, values, pointers, block, ids: 0, results: 0 };
    let functions: String = (0..writer.rng.u32(..3)).map(|number| writer.function(number)).collect();
    let main = writer.body("%main = OpFunction %void None %procedure\n".into(), None);
    writer.declarations() + &functions + &main
}

impl Writer {
    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn fresh(&mut self) -> String {
        self.ids += 1;
        format!("%n{}", self.ids)
    }

    fn any_type(&mut self) -> Ty {
        let (class, width) = self.pick(&SCALARS);
        Ty { class, width, lanes: self.pick(&[1, 1, 1, 2, 3, 4]) }
    }

    fn line(&mut self, line: String) {
        self.text += &(line + "\n");
    }

    fn emit(&mut self, op: &str, ty: Ty, operands: String) -> String {
        let id = self.fresh();
        self.types.insert(ty);
        let set = if op.starts_with("Op") { format!("{op} %{ty}") } else { format!("OpExtInst %{ty} %glsl {op}") };
        self.line(format!("{id} = {set} {operands}"));
        self.values.push((ty, id.clone()));
        id
    }

    /// An instruction on new values of some types.
    fn on(&mut self, op: &str, ty: Ty, operands: &[Ty], depth: u32) -> String {
        let operands: Vec<_> = operands.iter().map(|&it| self.value(it, depth)).collect();
        self.emit(op, ty, operands.join(" "))
    }

    fn literal(&mut self, ty: Ty, number: impl ToString) -> String {
        self.types.insert(ty);
        self.constants.insert((ty, number.to_string()));
        format!("%{ty}_{}", number.to_string().replace('-', "n").replace('.', "_"))
    }

    fn constant(&mut self, ty: Ty) -> String {
        let (width, top) = (i128::from(ty.width), 1i128 << (ty.width - 1));
        let bits = self.pick(&[0, 0, 1, 1, -1, -1, 2, 3, 4, 5, 7, 8, 15, -2, width - 1, width / 2, top, top - 1])
            & (2 * top - 1);
        let number = match ty.class {
            'f' => self.pick(&["0.0", "-0.0", "1.0", "-1.0", "0.5", "2.0", "3.25"]).to_string(),
            'i' if bits >= top => (bits - 2 * top).to_string(),
            _ => bits.to_string(),
        };
        let scalar = self.literal(ty.with_lanes(1), &number);
        match ty.lanes {
            1 => scalar,
            _ if self.one_in(3) => {
                let others: Vec<_> = (1..ty.lanes).map(|_| self.constant(ty.with_lanes(1))).collect();
                self.emit("OpCompositeConstruct", ty, format!("{scalar} {}", others.join(" ")))
            }
            _ => self.literal(ty, number),
        }
    }

    fn value(&mut self, ty: Ty, depth: u32) -> String {
        let own = |all: &[(Ty, String)]| {
            all.iter().rev().filter(|it| it.0 == ty).take(4).map(|it| it.1.clone()).collect::<Vec<_>>()
        };
        let (values, pointers) = (own(&self.values), own(&self.pointers));
        match self.rng.u32(..if depth == 0 { 7 } else { 20 }) {
            0..3 if !values.is_empty() => self.pick(&values),
            3 | 4 => self.constant(ty),
            5 if !pointers.is_empty() => {
                let pointer = self.pick(&pointers);
                self.emit("OpLoad", ty, pointer)
            }
            0..7 => self.input(ty),
            7..10 => self.structural(ty, depth - 1),
            _ if ty.is_int() => self.integer(ty, depth - 1),
            _ if ty.class == 'f' => self.float(ty, depth - 1),
            _ => self.boolean(ty, depth - 1),
        }
    }

    fn word(&mut self, index: String) -> String {
        let (id, zero) = (self.fresh(), self.literal(U32, 0));
        self.line(format!("{id} = OpAccessChain %word_pointer %data {zero} {index}"));
        id
    }

    fn masked(&mut self, mask: u32) -> String {
        let (value, mask) = (self.value(U32, 0), self.literal(U32, mask));
        self.emit("OpBitwiseAnd", U32, format!("{value} {mask}"))
    }

    fn some_word(&mut self) -> String {
        let index = if self.one_in(4) {
            self.masked(3)
        } else {
            let at = self.rng.u32(..WORDS / 2);
            self.literal(U32, at)
        };
        self.word(index)
    }

    fn input(&mut self, ty: Ty) -> String {
        if ty.lanes > 1 {
            return self.on("OpCompositeConstruct", ty, &vec![ty.with_lanes(1); ty.lanes as usize], 0);
        }
        let pointer = self.some_word();
        let word = self.emit("OpLoad", U32, pointer);
        match (ty.class, ty.width) {
            ('u', 32) => word,
            ('i', 32) => self.emit("OpBitcast", ty, word),
            ('f', _) => self.emit("OpConvertSToF", ty, word),
            ('b', _) => {
                let limit = self.literal(U32, 2);
                self.emit("OpULessThan", ty, format!("{word} {limit}"))
            }
            _ => self.emit("OpSConvert", ty, word),
        }
    }

    /// Mostly the type itself, and now and then that with the other signedness.
    fn alike(&mut self, ty: Ty) -> Ty {
        Ty { class: if self.one_in(5) { self.pick(&['u', 'i']) } else { ty.class }, ..ty }
    }

    fn integer(&mut self, ty: Ty, depth: u32) -> String {
        let (a, b, other) = (self.alike(ty), self.alike(ty), self.any_type().with_lanes(ty.lanes));
        let (op, operands): (&[&str], _) = match self.rng.u32(..16) {
            0..4 => (&["OpIAdd", "OpISub", "OpIAdd", "OpISub", "OpIMul"], vec![a, b]),
            4..7 => (&["OpBitwiseAnd", "OpBitwiseOr", "OpBitwiseXor"], vec![a, b]),
            7 | 8 => (
                &["OpShiftLeftLogical", "OpShiftRightLogical", "OpShiftRightArithmetic"],
                vec![a, if other.is_int() { other } else { b }],
            ),
            9 if ty.class == 'u' => (&["OpUDiv", "OpUMod"], vec![ty, ty]),
            9 => (&["OpSDiv", "OpSRem", "OpSMod"], vec![a, b]),
            10 | 11 => (&["OpSNegate", "OpNot"], vec![a]),
            12 => (&["SMin", "SMax", "UMin", "UMax"], vec![ty, ty]),
            13 if other.is_int() && other.width != ty.width => {
                (if ty.class == 'u' { &["OpUConvert"] } else { &["OpSConvert"] }, vec![other])
            }
            13 | 14 => (&["OpBitcast"], vec![Ty { class: if ty.class == 'u' { 'i' } else { 'u' }, ..ty }]),
            _ => (&["OpIMul"], vec![a, b]),
        };
        let op = self.pick(op);
        self.on(op, ty, &operands, depth)
    }

    fn float(&mut self, ty: Ty, depth: u32) -> String {
        let (op, operands): (&[&str], _) = match self.rng.u32(..6) {
            0 => (&["OpFNegate", "FAbs", "Floor"], vec![ty]),
            1 if ty.lanes > 1 => (&["OpVectorTimesScalar"], vec![ty, ty.with_lanes(1)]),
            _ => (&["OpFAdd", "OpFSub", "OpFMul", "NMin"], vec![ty, ty]),
        };
        let op = self.pick(op);
        self.on(op, ty, &operands, depth)
    }

    fn boolean(&mut self, ty: Ty, depth: u32) -> String {
        let other = self.any_type().with_lanes(ty.lanes);
        let (op, operands): (&[&str], _) = match (self.rng.u32(..5), other.class) {
            (0, _) => (&["OpLogicalNot"], vec![ty]),
            (1, _) | (_, 'b') => {
                (&["OpLogicalAnd", "OpLogicalOr", "OpLogicalEqual", "OpLogicalNotEqual"], vec![ty, ty])
            }
            (_, 'f') => {
                (&["OpFOrdLessThan", "OpFUnordEqual", "OpFOrdGreaterThanEqual", "OpFUnordNotEqual"], vec![other, other])
            }
            (2, _) => (&["OpIEqual", "OpINotEqual"], vec![other, self.alike(other)]),
            _ => (
                &["OpSLessThan", "OpULessThan", "OpSGreaterThanEqual", "OpUGreaterThanEqual"],
                vec![other, self.alike(other)],
            ),
        };
        let op = self.pick(op);
        self.on(op, ty, &operands, depth)
    }

    fn structural(&mut self, ty: Ty, depth: u32) -> String {
        let (vector, scalar) = (ty.with_lanes(self.rng.u32(2..=4)), ty.with_lanes(1));
        let lanes = |writer: &mut Writer, count: u32, below: u32| -> String {
            let in_order = writer.one_in(3) && count <= below;
            (0..count).map(|lane| format!(" {}", if in_order { lane } else { writer.rng.u32(..below) })).collect()
        };
        let (op, types, literals) = match (self.rng.u32(..7), ty.lanes) {
            (0, _) => ("OpCopyObject", vec![ty], String::new()),
            (1 | 2, _) => ("OpSelect", vec![BOOL.with_lanes(self.pick(&[1, ty.lanes])), ty, ty], String::new()),
            (3, 1) => {
                let index = if self.rng.bool() { self.masked(1) } else { self.literal(U32, 1) };
                ("OpVectorExtractDynamic", vec![vector], format!(" {index}"))
            }
            (_, 1) => ("OpCompositeExtract", vec![vector], lanes(self, 1, vector.lanes)),
            (3, _) => ("OpCompositeInsert", vec![scalar, ty], lanes(self, 1, ty.lanes)),
            (4, 3..) => ("OpCompositeConstruct", vec![ty.with_lanes(ty.lanes - 1), scalar], String::new()),
            (4 | 5, _) => ("OpCompositeConstruct", vec![scalar; ty.lanes as usize], String::new()),
            _ => ("OpVectorShuffle", vec![ty, vector], lanes(self, ty.lanes, ty.lanes + vector.lanes)),
        };
        let operands: Vec<_> = types.into_iter().map(|it| self.value(it, depth)).collect();
        self.emit(op, ty, operands.join(" ") + &literals)
    }

    /// Writes every bit of a value to the buffer.
    fn output(&mut self, ty: Ty, value: String) {
        for lane in 0..ty.lanes {
            let scalar = ty.with_lanes(1);
            let mut word = if ty.lanes > 1 {
                self.emit("OpCompositeExtract", scalar, format!("{value} {lane}"))
            } else {
                value.clone()
            };
            if ty.width == 64 {
                let halves = self.emit("OpBitcast", U32.with_lanes(2), word);
                self.output(U32.with_lanes(2), halves);
                continue;
            }
            word = match (ty.class, ty.width) {
                ('u', 32) => word,
                ('b', _) => {
                    let choices = format!("{word} {} {}", self.literal(U32, 7), self.literal(U32, 9));
                    self.emit("OpSelect", U32, choices)
                }
                (_, 32) => self.emit("OpBitcast", U32, word),
                _ => self.emit("OpUConvert", U32, word),
            };
            self.results += 1;
            let index = self.literal(U32, WORDS / 2 + self.results % (WORDS / 2));
            let pointer = self.word(index);
            self.line(format!("OpStore {pointer} {word}"));
        }
    }

    fn variable(&mut self, ty: Ty) -> String {
        let (id, value) = (self.fresh(), self.value(ty, 1));
        self.variables += &format!("{id} = OpVariable %{ty}_pointer Function\n");
        self.line(format!("OpStore {id} {value}"));
        self.pointers.push((ty, id.clone()));
        id
    }

    fn statements(&mut self, count: u32, nesting: u32) {
        for _ in 0..self.rng.u32(1..=count) {
            let ty = self.any_type();
            match self.rng.u32(..14) {
                0 | 1 => _ = self.variable(ty),
                2..5 if !self.pointers.is_empty() => self.assignment(),
                5 => {
                    let (pointer, value) = (self.some_word(), self.value(U32, 2));
                    self.line(format!("OpStore {pointer} {value}"));
                }
                6 if nesting > 0 => self.branch(ty, nesting - 1),
                7 if nesting > 0 => self.repetition(ty, nesting - 1),
                8 if !self.functions.is_empty() => self.call(),
                9 | 10 => self.swizzles(),
                _ => {
                    let value = self.value(ty, 3);
                    self.output(ty, value);
                }
            }
        }
    }

    /// A row of moves among the lanes of a few values, which it uses again and again. So values have several forms.
    fn swizzles(&mut self) {
        let scalar = Ty { class: self.pick(&['f', 'f', 'i']), ..U32 };
        let starts = [1, self.rng.u32(2..=4), 4].map(|lanes| scalar.with_lanes(lanes));
        let mut pool = Vec::from(starts.map(|ty| (ty, self.opaque(ty))));
        for _ in 0..self.rng.u32(2..8) {
            let ((from, a), (other, b)) = (self.recent(&pool, 2..=4), self.recent(&pool, 2..=4));
            let ty = scalar.with_lanes(self.rng.u32(2..=4));
            let made = match self.rng.u32(..8) {
                0..3 => {
                    let below = from.lanes + if a == b { 0 } else { other.lanes };
                    let lanes = String::from_iter((0..ty.lanes).map(|_| format!(" {}", self.rng.u32(..below))));
                    (ty, self.emit("OpVectorShuffle", ty, format!("{a} {b}{lanes}")))
                }
                3 | 4 => {
                    let (part, lane) = (self.part(&mut pool, 1).1, self.rng.u32(..from.lanes));
                    (from, self.emit("OpCompositeInsert", from, format!("{part} {a} {lane}")))
                }
                _ => {
                    let (mut parts, mut room) = (String::new(), ty.lanes);
                    while room > 0 {
                        let (part, id) = self.part(&mut pool, room.min(ty.lanes - 1));
                        (parts, room) = (format!("{parts} {id}"), room - part.lanes);
                    }
                    (ty, self.emit("OpCompositeConstruct", ty, parts))
                }
            };
            pool.push(made);
        }
        [pool[pool.len() - 1].clone(), self.pick(&pool)].into_iter().for_each(|(ty, id)| self.output(ty, id));
    }

    /// A value that no rule sees into.
    fn opaque(&mut self, ty: Ty) -> String {
        let operands = format!("{} {}", self.input(ty), self.input(ty));
        self.emit(if ty.is_int() { "OpISub" } else { "OpFSub" }, ty, operands)
    }

    fn recent(&mut self, pool: &[(Ty, String)], lanes: RangeInclusive<u32>) -> (Ty, String) {
        self.pick(&Vec::from_iter(pool.iter().rev().filter(|it| lanes.contains(&it.0.lanes)).take(2).cloned()))
    }

    /// Mostly a lane of a recent vector, now and then with an operation on it.
    fn part(&mut self, pool: &mut Vec<(Ty, String)>, most_lanes: u32) -> (Ty, String) {
        if self.one_in(3) {
            return self.pick(&Vec::from_iter(pool.iter().filter(|it| it.0.lanes <= most_lanes).cloned()));
        }
        let (from, vector) = self.recent(pool, 2..=4);
        let (ty, lane) = (from.with_lanes(1), self.rng.u32(..from.lanes));
        let mut id = self.emit("OpCompositeExtract", ty, format!("{vector} {lane}"));
        if ty.class == 'f' && self.one_in(4) {
            let (op, other) = if self.rng.bool() { ("OpFMul", self.constant(ty)) } else { ("OpFNegate", "".into()) };
            id = self.emit(op, ty, format!("{id} {other}"));
        }
        pool.push((ty, id.clone()));
        (ty, id)
    }

    /// To a variable, or to one of its lanes.
    fn assignment(&mut self) {
        let (mut ty, mut pointer) = self.pick(&self.pointers.clone());
        if ty.lanes > 1 && self.rng.bool() {
            let (lane, index) = (self.fresh(), self.masked(1));
            ty = ty.with_lanes(1);
            self.types.insert(ty);
            self.line(format!("{lane} = OpAccessChain %{ty}_pointer {pointer} {index}"));
            pointer = lane;
        }
        let value = self.value(ty, 2);
        self.line(format!("OpStore {pointer} {value}"));
    }

    /// The two pointers are often one.
    fn call(&mut self) {
        let (name, ty) = self.pick(&self.functions.clone());
        let first = self.variable(ty);
        let (second, value) = (if self.rng.bool() { first.clone() } else { self.variable(ty) }, self.value(ty, 1));
        self.emit("OpFunctionCall", ty, format!("{name} {value} {first} {second}"));
    }

    /// Writes a block whose values are not seen after it, and gives a value with the block that ends it.
    fn arm(&mut self, label: &str, next: &str, ty: Ty, nesting: u32) -> String {
        let (values, pointers) = (self.values.len(), self.pointers.len());
        self.label(label);
        self.statements(3, nesting);
        let value = self.value(ty, 2);
        self.line(format!("OpBranch {next}"));
        self.values.truncate(values);
        self.pointers.truncate(pointers);
        format!("{value} {}", self.block)
    }

    fn label(&mut self, label: &str) {
        self.line(format!("{label} = OpLabel"));
        self.block = label.into();
    }

    fn branch(&mut self, ty: Ty, nesting: u32) {
        let (condition, [then, otherwise, merge]) = (self.value(BOOL, 2), [(); 3].map(|()| self.fresh()));
        self.line(format!("OpSelectionMerge {merge} None\nOpBranchConditional {condition} {then} {otherwise}"));
        let incoming = [then, otherwise].map(|label| self.arm(&label, &merge, ty, nesting));
        self.label(&merge);
        self.emit("OpPhi", ty, incoming.join(" "));
    }

    fn repetition(&mut self, ty: Ty, nesting: u32) {
        let (first, limit, zero, one) = (self.value(ty, 1), self.masked(3), self.literal(U32, 0), self.literal(U32, 1));
        let ([header, body, latch, merge, next, carried], before) =
            ([(); 6].map(|()| self.fresh()), self.block.clone());
        self.line(format!("OpBranch {header}"));
        self.label(&header);
        let counter = self.emit("OpPhi", U32, format!("{zero} {before} {next} {latch}"));
        self.emit("OpPhi", ty, format!("{first} {before} {carried} {latch}"));
        let goes_on = self.emit("OpULessThan", BOOL, format!("{counter} {limit}"));
        self.line(format!("OpLoopMerge {merge} {latch} None\nOpBranchConditional {goes_on} {body} {merge}"));
        let incoming = self.arm(&body, &latch, ty, nesting);
        self.label(&latch);
        self.line(format!(
            "{carried} = OpPhi %{ty} {incoming}\n{next} = OpIAdd %{U32} {counter} {one}\nOpBranch {header}"
        ));
        self.label(&merge);
    }

    fn function(&mut self, number: u32) -> String {
        let (name, ty) = (format!("%function{number}"), self.any_type());
        let mut head =
            format!("{name} = OpFunction %{ty} None %{ty}_signature\n{name}_value = OpFunctionParameter %{ty}\n");
        self.types.insert(ty);
        self.values.push((ty, format!("{name}_value")));
        for parameter in ["first", "second"] {
            head += &format!("{name}_{parameter} = OpFunctionParameter %{ty}_pointer\n");
            self.pointers.push((ty, format!("{name}_{parameter}")));
        }
        let text = self.body(head, Some(ty));
        self.functions.push((name, ty));
        text
    }

    fn body(&mut self, head: String, result: Option<Ty>) -> String {
        let entry = self.fresh();
        self.block = entry.clone();
        self.statements(if result.is_some() { 4 } else { 8 }, 2);
        for (ty, pointer) in self.pointers.clone().into_iter().rev().take(if result.is_some() { 0 } else { 3 }) {
            let value = self.emit("OpLoad", ty, pointer);
            self.output(ty, value);
        }
        let end = result.map_or("OpReturn".into(), |ty| format!("OpReturnValue {}", self.value(ty, 2)));
        self.values.clear();
        self.pointers.clear();
        let (variables, text) = (std::mem::take(&mut self.variables), std::mem::take(&mut self.text));
        format!("{head}{entry} = OpLabel\n{variables}{text}{end}\nOpFunctionEnd\n")
    }

    fn declarations(&mut self) -> String {
        let mut text = "; Version: 1.5
            OpCapability Shader OpCapability Int8 OpCapability Int16 OpCapability Int64
            OpCapability SignedZeroInfNanPreserve
            %glsl = OpExtInstImport \"GLSL.std.450\" OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main \"main\" %data OpExecutionMode %main LocalSize 1 1 1
            OpExecutionMode %main SignedZeroInfNanPreserve 32
            OpDecorate %words ArrayStride 4 OpMemberDecorate %block 0 Offset 0 OpDecorate %block Block
            OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0
            %void = OpTypeVoid %procedure = OpTypeFunction %void\n"
            .to_string();
        let length = self.literal(U32, WORDS);
        self.types.extend(self.types.clone().iter().map(|ty| ty.with_lanes(1)));
        for ty in &self.types {
            let declaration = match ty.class {
                _ if ty.lanes > 1 => format!("OpTypeVector %{} {}", ty.with_lanes(1), ty.lanes),
                'b' => "OpTypeBool".into(),
                'f' => "OpTypeFloat 32".into(),
                class => format!("OpTypeInt {} {}", ty.width, u8::from(class == 'i')),
            };
            text += &format!("%{ty} = {declaration}\n%{ty}_pointer = OpTypePointer Function %{ty}\n");
            if self.functions.iter().any(|function| function.1 == *ty) {
                text += &format!("%{ty}_signature = OpTypeFunction %{ty} %{ty} %{ty}_pointer %{ty}_pointer\n");
            }
        }
        for (ty, number) in self.constants.clone() {
            let declaration = match (ty.class, number.as_str()) {
                _ if ty.lanes > 1 => {
                    let lane = self.literal(ty.with_lanes(1), &number);
                    format!("OpConstantComposite %{ty}{}", format!(" {lane}").repeat(ty.lanes as usize))
                }
                ('b', truth) => format!("OpConstant{} %{ty}", if truth == "0" { "False" } else { "True" }),
                _ => format!("OpConstant %{ty} {number}"),
            };
            text += &format!("{} = {declaration}\n", self.literal(ty, &number));
        }
        text + &format!(
            "%words = OpTypeArray %{U32} {length} %block = OpTypeStruct %words
             %block_pointer = OpTypePointer StorageBuffer %block %word_pointer = OpTypePointer StorageBuffer %{U32}
             %data = OpVariable %block_pointer StorageBuffer\n"
        )
    }
}
