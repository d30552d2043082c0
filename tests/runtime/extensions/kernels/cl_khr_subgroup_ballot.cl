CHECK {
    uint4 ballot = sub_group_ballot(OWN >> 31);
    uint bits = 0;
    for (uint lane = 0; lane < min(WIDTH, 32u); lane++)
        bits |= OF(lane) >> 31 << lane;
    EXPECT(ballot.x, bits);
    EXPECT(sub_group_inverse_ballot(ballot) != 0, OWN >> 31);
    EXPECT(sub_group_broadcast_first(OWN), OF(0));
    EXPECT(sub_group_non_uniform_broadcast(OWN, 3), OF(3));
    EXPECT(get_sub_group_eq_mask().x, (uint)(1ul << LANE));
}
