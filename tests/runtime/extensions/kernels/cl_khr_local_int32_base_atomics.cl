CHECK {
    local uint word[1];
    *word = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atom_add(word, get_local_id(0));
    barrier(CLK_LOCAL_MEM_FENCE);
    EXPECT(*word, 63 * 32);
}
