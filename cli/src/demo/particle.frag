#version 330 core
flat in vec4 paint;
flat in vec3 disc;
// Blended as: light + what is behind * (1 - hidden).
layout(location = 0, index = 0) out vec4 light;
layout(location = 0, index = 1) out vec4 hidden;

void main() {
    vec2 offset = (gl_FragCoord.xy - disc.xy) / disc.z;
    float cover = pow(max(1 - dot(offset, offset), 0), 3);
    light = vec4(paint.rgb * cover, 0);
    // Dust takes more blue than red.
    hidden = paint.a * cover * vec4(0.72, 0.92, 1.1, 0);
}
