CHECK {
    local uint words[64] __attribute__((aligned(16)));
    local uint *own = words + get_local_id(0) - LANE;
    intel_sub_group_block_write(own, OWN);
    barrier(CLK_LOCAL_MEM_FENCE);
    EXPECT(words[get_local_id(0)], OWN);
    EXPECT(intel_sub_group_block_read(words), in[ID - get_local_id(0) + LANE]);
}
