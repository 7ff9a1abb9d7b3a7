#version 450
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 2) in vec4 c;
layout(location = 0) out vec4 colour;
@GLOBALS
void main() {
    @CODE
}

// apply: builtin:opt --set fast_math=true
// GLOBALS: invariant gl_Position;

// case: other outputs are contracted
// CODE: gl_Position = a; colour = a * b + c;
// keep: Fma

// case: an invariant member of a block is not
// CODE: gl_Position = a * b + c;
// never: Fma

// case: nor an invariant variable
// GLOBALS: invariant colour;
// CODE: colour = a * b + c;
// never: Fma

// case: nor what reaches it through an array
// CODE: vec4 all[2] = vec4[](a, b); all[gl_VertexIndex & 1] = a * b + c; gl_Position = all[gl_InstanceIndex & 1];
// never: Fma

// case: through a result
// GLOBALS: invariant gl_Position; vec4 blend(vec4 x) { return x * b + c; }
// CODE: gl_Position = blend(a);
// never: Fma

// case: through an out parameter
// GLOBALS: invariant gl_Position; void blend(out vec4 x) { x = a * b + c; }
// CODE: vec4 x; blend(x); gl_Position = x;
// never: Fma

// case: or by deciding a branch
// CODE: gl_Position = a; if (a.x * b.x + c.x > 0.0) gl_Position = b;
// never: Fma
