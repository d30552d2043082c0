// A spiral galaxy as a density wave: every star keeps to an ellipse, and each ellipse is turned a
// little further than the one inside it. Where they crowd together there is an arm.

// The vertex that GL reads. `size` is in picture heights; `opacity` is how much dust hides.
typedef struct {
    float x, y, size, unused;
    float red, green, blue, opacity;
} Particle;

#define TAU 6.2831853f
#define WINDING 8.8f

// A number in (0, 1) that depends only on the particle and on which draw this is.
float draw(uint particle, uint which) {
    uint h = particle * 0x9E3779B9u + which * 0x85EBCA6Bu + 1;
    h = (h ^ h >> 16) * 0x7FEB352Du;
    h = (h ^ h >> 15) * 0x846CA68Bu;
    return ((h >> 8) + 0.5f) / 16777216.0f;
}

// Roughly normal, with a deviation of one. Uses three draws.
float bell(uint particle, uint which) {
    return 2 * (draw(particle, which) + draw(particle, which + 1) + draw(particle, which + 2)) - 3;
}

float3 scatter(uint particle, uint which) {
    return (float3)(bell(particle, which), bell(particle, which + 3), bell(particle, which + 6));
}

// A point of the unit square. Successive ones cover it evenly, where random ones would clump.
float2 spread(uint particle) {
    return convert_float2((uint2)(3242174889u, 2447445414u) * particle >> 8) / 16777216.0f;
}

float2 turn(float2 point, float angle) {
    float c = cos(angle), s = sin(angle);
    return (float2)(c * point.x - s * point.y, s * point.x + c * point.y);
}

// Where in its ellipse a body is after `time`. Inner ones go round faster.
float phase(float start, float radius, float time) {
    return TAU * start - time * 0.12f / (radius + 0.25f);
}

float3 orbit(float radius, float phase, float time) {
    float squash = 1 - 0.055f * smoothstep(0.02f, 0.25f, radius);
    float2 on_ellipse = radius * (float2)(cos(phase), squash * sin(phase));
    float2 at = turn(on_ellipse, WINDING * log(1 + 1.6f * radius));
    // Ripples, so that the arms are ragged and not drawn with compasses.
    at += radius * 0.022f * sin(7 * at.yx + 2 * sin(5 * at + 1));
    at += 0.005f * sin(29 * at.yx + 2 * sin(17 * at));
    return (float3)(turn(at, 0.4f - 0.04f * time), 0);
}

// One on the two arms and zero between them. `lead` moves it across the arm.
float on_arm(float phase, float lead, float sharpness) {
    return pow(0.5f + 0.5f * cos(2 * phase + lead), sharpness);
}

Particle in_galaxy(float3 at, float size, float3 light, float opacity) {
    const float tilt = 1.0f;
    float2 seen = turn(at.yz, -tilt);
    float nearness = 1 / (1 - 0.16f * seen.y);
    float2 place = turn((float2)(at.x, seen.x) * nearness * 1.36f, 0.3f) + (float2)(0, 0.05f);
    return (Particle){place.x, place.y, size * nearness, 0, light.x, light.y, light.z, opacity};
}

// Old yellow stars inside, young blue ones outside.
float3 starlight(float radius) {
    float3 inner = mix((float3)(1.0f, 0.66f, 0.36f), (float3)(0.66f, 0.5f, 0.86f),
                       smoothstep(0.08f, 0.42f, radius));
    return mix(inner, (float3)(0.16f, 0.42f, 1.1f), smoothstep(0.3f, 0.75f, radius));
}

Particle haze(uint id, float time) {
    float radius = 1.3f * spread(id).x, at = phase(spread(id).y, radius, time);
    float shine = (0.3f + 1.7f * on_arm(at, 1.5f, 3)) * (1 - smoothstep(0.3f, 1.35f, radius));
    return in_galaxy(orbit(radius, at, time) + 0.008f * radius * scatter(id, 2),
                     0.025f + 0.075f * radius,
                     0.04f * shine * starlight(radius), 0);
}

Particle star(uint id, float time) {
    float radius = 0.03f + 1.25f * pow(draw(id, 0), 0.9f), at = phase(draw(id, 1), radius, time);
    float shine = (0.32f + 3.5f * pow(draw(id, 11), 30)) * (0.2f + 1.8f * on_arm(at, 1.5f, 4));
    float3 colour = mix(starlight(radius + 0.15f * bell(id, 12)), (float3)(1), 0.2f);
    return in_galaxy(orbit(radius, at, time) + 0.012f * scatter(id, 2), 0.003f,
                     shine * (1 - smoothstep(0.6f, 1.35f, radius)) * colour, 0);
}

// Wisps of 40 particles, which lie along the inner edge of each arm.
Particle dust(uint id, float time) {
    uint wisp = id / 40;
    float along = bell(id, 13), middle = 0.07f + spread(wisp).x;
    float radius = middle + 0.028f * along * (0.35f + middle) * (0.5f + draw(wisp, 22));
    float at = phase(spread(wisp).y, middle, time) - 0.11f * along * (draw(wisp, 23) - 0.25f);
    float opacity = (0.1f + 0.3f * on_arm(at, 0.6f, 10)) * smoothstep(-0.15f, 0.5f, radius);
    opacity *= 1 - smoothstep(0.55f, 1.15f, radius);
    return in_galaxy(orbit(radius, at, time) + 0.002f * scatter(id, 2),
                     0.006f + 0.014f * draw(id, 11), (float3)(0), opacity);
}

// Clusters of 12 new stars, which light up as they cross an arm. Some still glow with hydrogen.
Particle nursery(uint id, float time) {
    uint cluster = id / 12;
    float radius = 0.22f + 0.85f * draw(cluster, 30), at = phase(draw(cluster, 31), radius, time);
    bool hydrogen = draw(cluster, 32) < 0.45f, cloud = id % 12 < 3;
    float3 colour = hydrogen ? (float3)(1.0f, 0.14f, 0.36f) : (float3)(0.3f, 0.6f, 1.0f);
    float shine = on_arm(at, 1.5f, 12) * pow(draw(cluster, 33), 2) * (cloud ? 0.9f : 5.0f * draw(id, 11));
    float width = 0.002f + 0.008f * draw(cluster, 34);
    return in_galaxy(orbit(radius, at, time) + width * scatter(id, 2), cloud ? 0.015f : 0.0036f,
                     shine * colour, 0);
}

Particle bulge(uint id, float time) {
    float3 at = scatter(id, 0) * (float3)(1, 1, 0.62f) * 0.12f * pow(draw(id, 9), 1.2f);
    at.xy = turn(at.xy, -0.3f * time);
    return in_galaxy(at, 0.03f + 0.35f * length(at), 0.016f * (float3)(1.0f, 0.66f, 0.36f), 0);
}

Particle sky(uint id) {
    float shine = pow(draw(id, 2), 60);
    float3 light = mix((float3)(1.0f, 0.7f, 0.45f), (float3)(0.5f, 0.7f, 1.0f), draw(id, 3));
    light *= 0.02f + 0.25f * pow(draw(id, 4), 6) + 6 * shine;
    return (Particle){5 * draw(id, 0) - 2.5f, 2 * draw(id, 1) - 1, 0.003f + 0.004f * shine, 0,
                      light.x, light.y, light.z, 0};
}

// GL draws in this order, so dust darkens what comes before it.
kernel void animate(global Particle *particles, float time) {
    uint id = get_global_id(0);
    float share = (float)id / get_global_size(0);
    particles[id] = share < 0.07f   ? haze(id, time)
                    : share < 0.50f ? star(id, time)
                    : share < 0.53f ? bulge(id, time)
                    : share < 0.81f ? dust(id, time)
                    : share < 0.97f ? nursery(id, time)
                                    : sky(id);
}

constant sampler_t EDGE = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// What a camera does to light: a glow and four spikes round what is bright, then a film's curve.
kernel void develop(read_only image2d_t light, write_only image2d_t picture) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float3 sum = read_imagef(light, EDGE, at).xyz;
    int2 step = (int2)(1, 0);
    for (int arm = 0; arm < 4; arm++, step = (int2)(-step.y, step.x)) {
        sum += 0.04f * read_imagef(light, EDGE, at + step + (int2)(-step.y, step.x)).xyz;
        for (int reach = 2; reach <= 8; reach += 2) {
            float3 glare = read_imagef(light, EDGE, at + reach * step).xyz;
            sum += fmax(glare - 1.0f, 0.0f) * (0.07f / (reach * sqrt((float)reach)));
        }
    }
    float3 exposed = 1 - exp(-(sum + (float3)(0.0005f, 0.0008f, 0.0022f)));
    write_imagef(picture, at, (float4)(pow(exposed, (float3)(1 / 1.8f)), 1));
}
