__attribute__((intel_reqd_sub_group_size(16))) CHECK {
    EXPECT(intel_sub_group_tf32_tf32_matrix_mad_k8((float)OWN, (float8)0, (float)ID), ID);
}
