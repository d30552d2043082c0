CHECK {
    EXPECT(intel_convert_bfloat16_as_ushort((float)ID), as_uint((float)ID) >> 16);
    EXPECT(as_uint(intel_convert_as_bfloat16_float((ushort)(0x4000 + ID))), (0x4000 + ID) << 16);
}
