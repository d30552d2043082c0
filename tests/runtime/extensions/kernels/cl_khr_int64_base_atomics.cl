#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
CHECK {
    global ulong *word = (global ulong *)scratch + get_group_id(0);
    atom_add(word, (ulong)get_local_id(0) << 30);
    barrier(CLK_GLOBAL_MEM_FENCE);
    EXPECT(*word, 63ul * 32 << 30);
}
