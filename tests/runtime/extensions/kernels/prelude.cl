// What every extension's kernel begins with. A work-group has 64 items, so whole sub-groups of any size.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define CHECK kernel void KERNEL(global const uint *in, global uint *scratch, global ulong *results)

// Leaves the line and both values for the host to compare. Each work-item has a slot for each line.
#define EXPECT(found, wanted)                                                                      \
    vstore2((ulong2)((ulong)(found), (ulong)(wanted)), __LINE__ * 128 + get_global_id(0), results)

#define ID ((uint)get_global_id(0))
#define LANE get_sub_group_local_id()
#define WIDTH get_max_sub_group_size()
// The input of this work-item, and that of one in its sub-group.
#define OWN in[ID]
#define OF(lane) in[ID - LANE + (lane)]

// The sum of the inputs in lanes `first`, `first + step` and so on, below `end`.
uint sum(global const uint *in, uint first, uint step, uint end) {
    uint total = 0;
    for (uint lane = first; lane < end; lane += step)
        total += OF(lane);
    return total;
}
