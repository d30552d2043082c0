// Each works on one row.

kernel void change(global uint *words, write_only image2d_t image, int row, uint seed) {
    int x = get_global_id(0);
    uint word = words[row * WIDTH + x] * 5 + seed;
    words[row * WIDTH + x] = word;
    write_imagef(image, (int2)(x, row), convert_float4(as_uchar4(word)) / 255);
}

kernel void read_image(global uint *words, read_only image2d_t image, int row, uint seed) {
    int x = get_global_id(0);
    float4 texel = read_imagef(image, (int2)(x, row));
    words[row * WIDTH + x] = as_uint(convert_uchar4_rte(texel * 255)) + seed;
}

kernel void write_both(global uint *even, global uint *odd, int row, uint seed) {
    int x = get_global_id(0);
    global uint *words = x % 2 ? odd : even;
    words[row * WIDTH + x] = words[row * WIDTH + x] * 5 + seed;
}
