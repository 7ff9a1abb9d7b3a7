#version 450
layout(binding = 0) uniform Draw { uint count; float fade; };
layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint id;
layout(location = 0) out vec4 colour;
@GLOBALS
void main() {
    colour = vec4(0);
    @CODE
}

// apply: --strict

// case: a range goes by counters and conditions
// CODE: for (uint i = 2; i < 9; i++) colour.x += float(i * 2); if (id < 5) colour.y = float(id % 7); colour.z = float(count & 12);
// rules: check c: OpConvertUToF(%x) => warning "range {range(%x)[0]} to {range(%x)[1]}."
// says: range 4 to 16\.
// says: range 0 to [46]\.
// says: range 0 to 12\.

// case: values are uniform within groups of different sizes
// CODE: colour = vec4(sin(fade), cos(float(id)), tan(uv.x), 0);
// rules: check c: GLSL.Sin | GLSL.Cos | GLSL.Tan let $in_quad = is_uniform(matched, "quad")
// rules:     => warning "{opcode(matched)} {is_uniform(matched)} {$in_quad}"
// says: Sin true true
// says: Cos false true
// says: Tan false false

// case: a branch makes the variable that it writes differ
// CODE: float level = 0; if (uv.x > 0) level = fade; if (level > 0) colour.x = dFdx(uv.y);
// apply: builtin:patch/lint_derivatives
// says: OpDPdx takes

// case: control flow differs within a callee, and after an early return
// GLOBALS: float slope() { return dFdx(uv.y); }
// CODE: colour.z = fwidth(uv.x); if (uv.x > 0) colour.x = slope(); if (uv.y > 0) return; colour.y = dFdy(uv.x);
// apply: builtin:patch/lint_derivatives
// says: OpDPdx takes
// says: OpDPdy takes
// says: \A(?![\s\S]*OpFwidth takes)

// case: a value depends on memory and on the branches that choose it
// CODE: float level = 0; if (sin(uv.x) > 0) level = 1; colour.x = exp(level); colour.y = log(cos(fade));
// rules: check c: GLSL.Exp | GLSL.Log if exists %sine = GLSL.Sin => warning "{opcode(matched)} {depends_on(matched, %sine)}"
// says: Exp true
// says: Log false

// case: only what always follows post-dominates
// CODE: colour.x = sin(fade); if (uv.x > 0) colour.y = exp(fade); colour.z = log(fade);
// rules: check c: GLSL.Exp | GLSL.Log if exists %sine = GLSL.Sin => warning "{opcode(matched)} {post_dominates(matched, %sine)}"
// says: Exp false
// says: Log true

// case: strings and lists have parts
// rules: check c: OpName(_, $name) if starts_with($name, "col") && ends_with($name, "r") && "lo" in $name let $n = 2
// rules:     let [($a, $b), ..] = zip(pairs([1, 2, 3, 4])[1], [7, 8]) => warning "{$name[0..3]} {$name[$n + 1..]} {len($name)} {$a} {$b}"
// says: col our 6 3 7

// case: a function that never returns is inlined
// GLOBALS: float give_up() { discard; return 1; }
// CODE: if (uv.x > 0) colour.x = give_up();
// rules: rule r required: OpFunctionCall => inline
// never: OpFunctionCall
// expect: the same results

// case: a table is made of pairs
// rules: check c: OpMemoryModel let $made = table([($n, $n * 10) for $n in [5, 0]]) => warning "{$made[5]} {5 in $made} {1 in $made}"
// says: 50 true false

// case: an input that becomes private is no longer described to the stage before
// CODE: colour.x = float(id);
// rules: rule r: OpVariable<OpTypePointer(_, %T)>(Input) => OpVariable<OpTypePointer(Private, %T)>(Private)
// never: Flat
// exactly: 1 Location

// case: the parts of a loop
// CODE: for (uint i = 1; i < 7; i += 2) { if (id == i) break; colour.x += fade; }
// rules: use "builtin:loops"
// rules: check c: %loop = OpLoopMerge let [(_, $first, $step)] = inductions if dominates(preheader(%loop), %loop)
// rules:     => warning "from {$first} by {$step}, {trip_count} times, {len(exits(%loop))} exits"
// says: from 1 by 2, 3 times, 2 exits
