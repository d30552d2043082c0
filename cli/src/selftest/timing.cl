// Each touches one element, so that a frame's time is that of moving the object.

kernel void get_word(global const uint *words, global uint *value) { *value = words[1]; }

kernel void put_word(global uint *words, global const uint *value) { words[0] = *value; }

#ifdef __IMAGE_SUPPORT__
kernel void get_texel(read_only image2d_t image, global uint *value) {
    *value = as_uint(convert_uchar4_rte(read_imagef(image, (int2)(1, 0)) * 255));
}

kernel void put_texel(write_only image2d_t image, global const uint *value) {
    write_imagef(image, (int2)0, convert_float4(as_uchar4(*value)) / 255);
}
#endif
