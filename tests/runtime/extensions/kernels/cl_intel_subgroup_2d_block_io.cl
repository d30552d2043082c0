__attribute__((intel_reqd_sub_group_size(16))) CHECK {
    uint column[8];
    intel_sub_group_2d_block_read_32b_8r16x1c((global void *)in, 64, 8, 64, (int2)0, column);
    EXPECT(column[2], in[32 + LANE]);
}
