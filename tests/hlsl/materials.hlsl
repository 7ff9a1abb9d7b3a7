// Textures and samplers pass through structs, arrays, static variables, parameters and results.
Texture2D albedo : register(t0); Texture2D normals : register(t1); TextureCube sky : register(t2);
Texture2D layers[3] : register(t3);
SamplerState wrap : register(s8); SamplerState edge : register(s9);
cbuffer Frame : register(b11) { float4 tint; int steps; };

struct Map { Texture2D image; SamplerState filter; float2 scale; };
struct Material { Map colour; Map bump; float weights[2]; };
static Texture2D current;

Map make(Texture2D image, SamplerState filter) { Map map; map.image = image; map.filter = filter; map.scale = 1; return map; }
Texture2D first(Material material) { return material.colour.image; }
void zoom(inout Map map, float by) { if (by > 1) map.scale *= by; }
void pick(out Texture2D image) { image = normals; }
float4 look_up(Map map, float2 uv) {
    if (uv.x < 0) return 0;
    for (int i = 0; i < steps; i++) { if (map.image.Sample(map.filter, uv).a > 0.5) return tint; uv *= map.scale; }
    return map.image.Sample(map.filter, uv * map.scale);
}
float4 of_current(float2 uv) { return current.Sample(edge, uv); }
float4 of_all(Texture2D images[2], float2 uv) { float4 sum = 0; [unroll] for (int i = 0; i < 2; i++) sum += images[i].Sample(wrap, uv); return sum; }
float4 shade(Material material, float2 uv) {
    zoom(material.bump, uv.y);
    return look_up(material.colour, uv) * material.weights[uv.x > 0] + look_up(material.bump, uv) + first(material).Load(int3(0, 0, 0));
}

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    Material material;
    material.colour = make(albedo, wrap);
    Texture2D other;
    pick(other);
    material.bump = make(other, edge);
    material.weights[0] = uv.x; material.weights[1] = uv.y;
    current = layers[1];
    Texture2D pair[2]; pair[0] = albedo; pair[1] = layers[2];
    float4 result = shade(material, uv) + of_current(uv) + of_all(pair, uv);
    if (result.a < 0) discard;
    return result + look_up(make(layers[0], wrap), uv);
}
