CHECK {
    intel_sub_group_block_prefetch_ui(in);
    EXPECT(intel_sub_group_block_read(in), in[LANE]);
}
