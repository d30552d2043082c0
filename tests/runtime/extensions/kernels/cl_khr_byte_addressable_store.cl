CHECK {
    ((global uchar *)scratch)[ID] = OWN;
    barrier(CLK_GLOBAL_MEM_FENCE);
    EXPECT(((global uchar *)scratch)[ID ^ 1], (uchar)in[ID ^ 1]);
}
