CHECK {
    uint up = sub_group_shuffle_up(OWN, 1), down = sub_group_shuffle_down(OWN, 2);
    if (LANE >= 1)
        EXPECT(up, OF(LANE - 1));
    if (LANE + 2 < WIDTH)
        EXPECT(down, OF(LANE + 2));
}
