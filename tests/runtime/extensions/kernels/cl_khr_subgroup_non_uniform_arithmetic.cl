CHECK {
    if (LANE % 2) {
        EXPECT(sub_group_non_uniform_reduce_add(OWN), sum(in, 1, 2, WIDTH));
        EXPECT(sub_group_non_uniform_scan_exclusive_add(OWN), sum(in, 1, 2, LANE));
    }
    if (LANE < 2)
        EXPECT(sub_group_non_uniform_reduce_xor(OWN), OF(0) ^ OF(1));
}
