CHECK {
    EXPECT(sub_group_shuffle(OWN, WIDTH - 1 - LANE), OF(WIDTH - 1 - LANE));
    EXPECT(sub_group_shuffle_xor((uchar)OWN, 3), (uchar)OF(LANE ^ 3));
}
