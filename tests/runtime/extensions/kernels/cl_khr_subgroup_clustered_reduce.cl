CHECK {
    EXPECT(sub_group_clustered_reduce_add(OWN, 4), sum(in, LANE & ~3, 1, (LANE & ~3) + 4));
    EXPECT(sub_group_clustered_reduce_max(OWN, 2), max(OWN, OF(LANE ^ 1)));
}
