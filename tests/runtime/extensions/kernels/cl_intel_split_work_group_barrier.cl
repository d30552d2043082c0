CHECK {
    local uint words[64];
    words[get_local_id(0)] = OWN;
    intel_work_group_barrier_arrive(CLK_LOCAL_MEM_FENCE);
    uint wanted = in[ID ^ 63];
    intel_work_group_barrier_wait(CLK_LOCAL_MEM_FENCE);
    EXPECT(words[get_local_id(0) ^ 63], wanted);
}
