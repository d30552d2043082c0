__attribute__((intel_reqd_sub_group_size(8))) CHECK {
    EXPECT(intel_sub_group_i8_i8_split_matrix_mad_k32((int)OWN, (int8)0, (int2)ID).x, ID);
}
