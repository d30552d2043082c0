CHECK {
    uint other = in[ID ^ 1];
    uint4 plain = convert_uint4(as_uchar4(OWN)) * convert_uint4(as_uchar4(other));
    int4 mixed = convert_int4(as_char4(OWN)) * convert_int4(as_uchar4(other));
    uint total = plain.x + plain.y + plain.z + plain.w;
    EXPECT(dot(as_uchar4(OWN), as_uchar4(other)), total);
    EXPECT(dot_4x8packed_su_int(OWN, other), mixed.x + mixed.y + mixed.z + mixed.w);
    uint high = UINT_MAX - 50000;
    EXPECT(dot_acc_sat(as_uchar4(OWN), as_uchar4(other), high), add_sat(total, high));
}
