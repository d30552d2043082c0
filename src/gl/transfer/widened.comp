// Converts between the texels that GL transfers and those that are shown, as packing.rs does.
// One of the operations in `main` is defined.

layout(local_size_x = 64) in;
layout(std430, binding = 0) buffer Shown { uint shown[]; };
layout(std430, binding = 1) buffer Stored { uint stored[]; };
// In words of `shown`: the pitches of texels, rows and slices, and the first texel.
layout(location = 0) uniform uvec4 place;
layout(location = 1) uniform uvec4 size;

const uint HALF_INFINITY = 0x7C00u;

uint small_float(uint bits, uint lacking) {
    uint magnitude = bits & 0x7FFFu, infinity = HALF_INFINITY >> lacking;
    if (magnitude > HALF_INFINITY)
        return max(magnitude >> lacking, infinity + 1u);
    if (bits != magnitude)
        return 0u;
    if (bits == HALF_INFINITY)
        return infinity;
    uint bias = (1u << (lacking - 1u)) - 1u + (bits >> lacking & 1u);
    return min((bits + bias) >> lacking, infinity - 1u);
}

// The nearest float to depth / (2^24 - 1) is always the one after depth / 2^24.
uint float_of_depth(uint depth) {
    return depth == 0u ? 0u : floatBitsToUint(ldexp(float(depth), -24)) + 1u;
}

// Rounds value x 2^24 - value, in steps that are all exact.
uint depth_of_float(uint bits) {
    if (bits > 0x7F800000u)
        return 0u;
    float value = min(uintBitsToFloat(bits), 1.0);
    precise float scaled = value * 16777216.0, rest = scaled - floor(scaled);
    precise float low = rest - 0.5, high = value - 0.5;
    return uint(scaled) + uint(low >= value) - uint(rest < high);
}

void main() {
    uvec3 texel = gl_GlobalInvocationID;
    if (texel.x >= size.x)
        return;
    uint at = texel.x * place.x + texel.y * place.y + texel.z * place.z + place.w;
    uint index = (texel.z * size.y + texel.y) * size.x + texel.x;
#if defined(SPREAD_RED)
    uint red = shown[at];
    for (int bit = BITS; bit <= COPIES * BITS; bit += BITS) {
        uint word = at + uint(bit / 32);
        shown[word] = bitfieldInsert(shown[word], red, bit % 32, BITS);
    }
#elif defined(WIDEN_FLOATS)
    uint word = stored[index];
    shown[at] = (word & 0x7FFu) << 4 | (word >> 11 & 0x7FFu) << 20;
    shown[at + 1u] = word >> 22 << 5 | 0x3C000000u;
#elif defined(NARROW_FLOATS)
    stored[index] = small_float(shown[at] & 0xFFFFu, 4u) | small_float(shown[at] >> 16, 4u) << 11 |
                    small_float(shown[at + 1u] & 0xFFFFu, 5u) << 22;
#elif defined(WIDEN_DEPTH)
    shown[at] = float_of_depth(stored[index] >> 8);
#elif defined(NARROW_DEPTH_24)
    uint depth = depth_of_float(shown[at]);
    stored[index] = depth << 8 | min((depth >> 16) + 0x40u, 0xFFu);
#elif defined(NARROW_DEPTH_32)
    uint depth = depth_of_float(shown[at]);
    if (depth != stored[index] >> 8)
        stored[index] = depth << 8 | depth >> 16;
#endif
}
