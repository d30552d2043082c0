CHECK {
    global uint *word = scratch + get_group_id(0);
    atom_add(word, get_local_id(0));
    barrier(CLK_GLOBAL_MEM_FENCE);
    EXPECT(*word, 63 * 32);
}
