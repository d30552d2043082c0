kernel void add(global uint *words, uint amount) {
    words[get_global_id(0)] += amount;
}

__attribute__((reqd_work_group_size(8, 1, 1))) kernel void in_eights(global uint *words) {
    words[get_global_id(0)] = 8;
}
