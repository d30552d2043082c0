CHECK {
    EXPECT(sub_group_elect() != 0, LANE == 0);
    if (LANE % 2) {
        EXPECT(sub_group_non_uniform_all(OWN == OF(LANE | 1)) != 0, 1);
        EXPECT(sub_group_non_uniform_any(OWN == OF(0)) != 0, 0);
        EXPECT(sub_group_non_uniform_all_equal(OWN) != 0, 0);
    }
}
