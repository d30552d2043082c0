CHECK {
    __builtin_assume(OWN != 0);
    EXPECT(__builtin_expect(OWN % 7, 0), OWN - OWN / 7 * 7);
}
