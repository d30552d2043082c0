__attribute__((intel_reqd_sub_group_size(32))) CHECK {
    EXPECT(WIDTH, 32);
    EXPECT(sub_group_broadcast(OWN, 31), in[ID | 31]);
}
