CHECK {
    EXPECT(as_ushort((half)(OWN >> 31) + 1.5h), OWN >> 31 ? 0x4100 : 0x3e00);
}
