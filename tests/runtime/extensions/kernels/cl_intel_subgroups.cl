CHECK {
    EXPECT(sub_group_reduce_add(OWN), sum(in, 0, 1, WIDTH));
    EXPECT(intel_sub_group_shuffle(OWN, WIDTH - 1 - LANE), OF(WIDTH - 1 - LANE));
    EXPECT(intel_sub_group_shuffle_xor(OWN, 1), OF(LANE ^ 1));
    EXPECT(intel_sub_group_shuffle_down(OWN, ~OWN, 1), LANE + 1 < WIDTH ? OF(LANE + 1) : ~OF(0));
    EXPECT(intel_sub_group_block_read2(in).y, in[WIDTH + LANE]);
    intel_sub_group_block_write(scratch + ID - LANE, ~OWN);
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    EXPECT(scratch[ID], ~OWN);
}
