CHECK {
    global const ulong *longs = (global const ulong *)in;
    EXPECT(intel_sub_group_shuffle(OWN * 5ul, 2), OF(2) * 5ul);
    EXPECT(intel_sub_group_block_read_ul(longs), longs[LANE]);
}
