// The sub-group is as wide as the device's narrowest.
__attribute__((intel_reqd_sub_group_size(NARROWEST))) CHECK {
#if NARROWEST == 8
    EXPECT(intel_sub_group_i8_i8_matrix_mad_k32((int)OWN, (int8)0, (int)ID), ID);
#else
    EXPECT(intel_sub_group_i8_i8_matrix_mad_k32((short)OWN, (int8)0, (int)ID), ID);
#endif
}
