CHECK {
    uint reversed = 0;
    for (uint bit = 0; bit < 32; bit++)
        reversed |= (OWN >> bit & 1) << (31 - bit);
    EXPECT(bit_reverse(OWN), reversed);
    EXPECT(bitfield_insert(OWN, ID, 4, 8), (OWN & ~0xff0u) | ID << 4);
    EXPECT(bitfield_extract_unsigned(OWN, 20, 12), OWN >> 20);
    EXPECT(bitfield_extract_signed(OWN, 20, 12), (int)OWN >> 20);
}
