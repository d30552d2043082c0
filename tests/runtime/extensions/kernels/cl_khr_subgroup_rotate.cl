CHECK {
    EXPECT(sub_group_rotate(OWN, 3), OF((LANE + 3) % WIDTH));
    EXPECT(sub_group_rotate((uchar)OWN, -1), (uchar)OF((LANE - 1) % WIDTH));
    EXPECT(sub_group_rotate((float)(OWN >> 8), in[0] & 7), OF((LANE + (in[0] & 7)) % WIDTH) >> 8);
    EXPECT(sub_group_clustered_rotate(OWN * 5ul, 1, 4), OF((LANE & ~3) + (LANE + 1) % 4) * 5ul);
}
