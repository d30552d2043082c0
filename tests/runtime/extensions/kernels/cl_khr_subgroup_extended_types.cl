CHECK {
    EXPECT(sub_group_broadcast((uchar)OWN, 1), (uchar)OF(1));
    EXPECT(sub_group_broadcast((uint2)(0, OWN), 2).y, OF(2));
    EXPECT(sub_group_reduce_add((ushort)OWN), (ushort)sum(in, 0, 1, WIDTH));
    EXPECT(sub_group_scan_inclusive_add((uchar)OWN), (uchar)sum(in, 0, 1, LANE + 1));
}
