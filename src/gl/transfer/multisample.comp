// Copies one sample of each texel. SAMPLER and IMAGE are their types.

layout(local_size_x = 64) in;
layout(binding = 0) uniform SAMPLER from;
layout(binding = 0) writeonly uniform IMAGE to;
// The width, and the sample.
layout(location = 0) uniform uvec4 job;

#ifdef SRGB
// A fetch always decodes.
vec4 stored(vec4 colour) {
    vec3 curved = 1.055 * pow(colour.rgb, vec3(1.0 / 2.4)) - 0.055;
    return vec4(mix(curved, 12.92 * colour.rgb, lessThan(colour.rgb, vec3(0.0031308))), colour.a);
}
#else
#define stored(texel) (texel)
#endif

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (gl_GlobalInvocationID.x < job.x)
        imageStore(to, at, stored(texelFetch(from, at, int(job.y))));
}
