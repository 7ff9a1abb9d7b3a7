#version 450
layout(local_size_x = 8) in;
struct Particle { vec3 position; float age; vec3 velocity; uint seed; };
layout(binding = 0) buffer Particles { Particle particles[]; };
layout(binding = 1) buffer Totals { uint alive; uint cells[64]; };
layout(binding = 2) uniform Step { vec4 planes[3]; vec3 gravity; float elapsed; uint count; float lifetime; };
shared vec3 neighbours[8];

float random(inout uint state) {
    state = state * 1664525u + 1013904223u;
    return float((state >> 8) & 0xffffffu) / 16777216.0;
}

void respawn(inout Particle p) {
    p.position = vec3(0.0);
    p.velocity = vec3(random(p.seed), random(p.seed), random(p.seed)) * 2.0 - 1.0;
    p.age = 0.0;
}

bool bounce(inout Particle p, vec4 plane) {
    float depth = dot(plane.xyz, p.position) + plane.w;
    if (depth >= 0.0) return false;
    p.position -= plane.xyz * depth;
    p.velocity = reflect(p.velocity, plane.xyz) * 0.8;
    return true;
}

uint cell(vec3 position) {
    ivec3 grid = ivec3(clamp(floor(position), -2.0, 1.0)) + 2;
    return uint(grid.x + grid.y * 4 + grid.z * 4 * 4) % 64u;
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    Particle p = particles[index];
    neighbours[gl_LocalInvocationID.x] = p.position;
    barrier();
    if (!(index < count)) return;
    vec3 push = vec3(0.0);
    for (uint i = 0u; i < 8u; i++) {
        if (i == gl_LocalInvocationID.x) continue;
        vec3 apart = p.position - neighbours[i];
        push += apart / (dot(apart, apart) + 0.1);
    }
    p.velocity += (gravity + push) * elapsed;
    p.position += p.velocity * elapsed;
    for (int i = 0; i < 3; i++)
        if (bounce(p, planes[i])) break;
    p.age += elapsed;
    if (p.age > lifetime) respawn(p); else atomicAdd(alive, 1u);
    atomicAdd(cells[cell(p.position)], 1u);
    particles[index] = p;
}
