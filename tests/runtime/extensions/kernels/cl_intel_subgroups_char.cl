CHECK {
    global const uchar *bytes = (global const uchar *)in;
    EXPECT(intel_sub_group_shuffle((uchar)OWN, 2), (uchar)OF(2));
    EXPECT(intel_sub_group_reduce_add((uchar)OWN), (uchar)sum(in, 0, 1, WIDTH));
    EXPECT(intel_sub_group_block_read_uc2(bytes).y, bytes[WIDTH + LANE]);
}
