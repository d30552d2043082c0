CHECK {
    EXPECT((double)OWN * 1025.0, OWN * 1025ul);
}
