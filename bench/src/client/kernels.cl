// Each touches one element, so that a frame's cost is the sharing's.

kernel void put_word(global uint *words, uint value) { *words = value; }

kernel void put_texel(write_only image2d_t image, uint value) {
    write_imagef(image, (int2)0, convert_float4(as_uchar4(value)) / 255);
}

kernel void get_word(global const uint *words, global uint *value) { *value = *words; }

kernel void get_texel(read_only image2d_t image, global uint *value) {
    *value = as_uint(convert_uchar4_rte(read_imagef(image, (int2)0) * 255));
}

kernel void nothing(void) {}
