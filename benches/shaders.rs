//! Large compute shaders in GLSL, so that the modules measured are what a real compiler gives.

use std::io::{self, Write};

/// glslang makes about this many instructions of one statement.
const STATEMENT: usize = 10;
/// The statements in each of many functions.
const FUNCTION: usize = 24;

const DECLARATIONS: &str = "#version 450
layout(binding = 0) buffer Data { int ints[64]; uint uints[64]; vec4 vectors[64]; };";
const LOCALS: &str = "int i0 = ints[0], i1 = ints[1], i2 = ints[2]; uint u0 = uints[0], u1 = uints[1], u2 = uints[2];
vec4 v0 = vectors[0], v1 = vectors[1], v2 = vectors[2];";
const RESULTS: &str = "ints[3] += i0 + i1 + i2; uints[3] += u0 + u1 + u2; vectors[3] += v0 + v1 + v2;";

/// `#` is a variable's number and `@` a small number. One kind in five has work for the polyfills, and one in five
/// for the optimiser.
const STATEMENTS: [&str; 20] = [
    "i# = i# / (i# + @) + ints[@];",
    "u# = u# % u# + (u# >> u#);",
    "i# = (i# << i#) ^ ints[@];",
    "u# += uints[@] / u#;",
    "i# = (i# + @) + @ - ints[@];",
    "u# = (u# * 1u + 0u) ^ (uints[@] / 8u);",
    "v#.x = vec4(v#.y, v#.z, 1.0, v#.w).y * v#.w;",
    "if (!(i# < i#)) { ints[@] = i#; }",
    "v# = v# * vectors[@] + v#;",
    "v# = mix(v#, vectors[@], v#.x);",
    "v#.xy = v#.zw * dot(v#, v#);",
    "v# = normalize(v# + vec4(v#.xyz, 1.0));",
    "vectors[@] = clamp(v# * 0.5 + v#, 0.0, 1.0);",
    "i# = i# * ints[@] + i#;",
    "u# = (u# ^ uints[@]) + (u# & 255u);",
    "uints[@] = u# | uint(i#);",
    "i# = int(v#.x * float(i#)) + @;",
    "if (v#.x > v#.y) { v# -= vectors[@]; } else { u# += @u; }",
    "i# = max(i#, ints[@]) - i#;",
    "v#.w += sqrt(abs(v#.x)) * v#.y;",
];

/// Writes a shader of about `instructions` instructions.
pub fn write(out: &mut impl Write, instructions: usize, is_one_function: bool) -> io::Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let statements = instructions / STATEMENT;
    let (functions, each) = if is_one_function { (1, statements) } else { (statements / (FUNCTION + 6), FUNCTION) };
    writeln!(out, "{DECLARATIONS}")?;
    for function in 0..functions {
        writeln!(out, "void f{function}() {{\n{LOCALS}")?;
        for _ in 0..each {
            for character in STATEMENTS[random.usize(..STATEMENTS.len())].chars() {
                match character {
                    '#' => write!(out, "{}", random.u8(..3))?,
                    '@' => write!(out, "{}", random.u8(2..64))?,
                    _ => write!(out, "{character}")?,
                }
            }
            writeln!(out)?;
        }
        writeln!(out, "{RESULTS}\n}}")?;
    }
    writeln!(out, "void main() {{")?;
    (0..functions).try_for_each(|function| writeln!(out, "f{function}();"))?;
    writeln!(out, "}}")
}
