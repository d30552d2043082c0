CHECK {
    local atomic_float least;
    global atomic_float *total = (global atomic_float *)scratch + get_group_id(0);
    atomic_store(&least, 1000.0f);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(total, 0.5f);
    atomic_fetch_min(&least, 3.25f - get_local_id(0));
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    EXPECT(as_uint(atomic_load(total)), as_uint(32.0f));
    EXPECT(as_uint(atomic_load(&least)), as_uint(-59.75f));
#ifdef __opencl_c_ext_fp64_global_atomic_add
    global atomic_double *wide = (global atomic_double *)scratch + 1 + ID;
    atomic_fetch_sub(wide, (double)OWN);
    EXPECT(as_ulong(atomic_fetch_max(wide, 1.0)), as_ulong(-(double)OWN));
#endif
#ifdef __opencl_c_ext_fp16_global_atomic_min_max
    global atomic_half *narrow = (global atomic_half *)(scratch + 384 + ID);
    atomic_store(narrow, 2.0h);
    atomic_fetch_max(narrow, (half)ID);
    EXPECT(atomic_load(narrow), max(ID, 2u));
#endif
}
