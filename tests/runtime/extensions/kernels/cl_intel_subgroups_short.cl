CHECK {
    global const ushort *words = (global const ushort *)in;
    EXPECT(intel_sub_group_shuffle((ushort)OWN, 2), (ushort)OF(2));
    EXPECT(intel_sub_group_reduce_add((ushort)OWN), (ushort)sum(in, 0, 1, WIDTH));
    EXPECT(intel_sub_group_block_read_us2(words).y, words[WIDTH + LANE]);
}
