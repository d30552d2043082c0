#version 330 core
layout(location = 0) in vec4 place_and_size;
layout(location = 1) in vec4 light_and_opacity;
uniform vec2 picture;
flat out vec4 paint;
flat out vec3 disc;

void main() {
    vec2 place = place_and_size.xy * vec2(picture.y / picture.x, 1);
    float wanted = place_and_size.z * picture.y;
    // A smaller point would flicker as it crosses pixels, so it is drawn larger and fainter.
    float size = max(wanted, 2.5);
    paint = light_and_opacity * (wanted * wanted) / (size * size);
    disc = vec3((place + 1) / 2 * picture, size / 2);
    gl_Position = vec4(place, 0, 1);
    gl_PointSize = size + 1;
}
