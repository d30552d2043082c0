// How the kernel driver describes each simulated GPU.
#include "sim.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// Their PCI identities are in setup.sh, which also writes them to the simulated sysfs.
static const struct device devices[] = {
    {"kbl", .subslices = 3, .subslice_eus = 8},
    {"tgl", .subslices = 6, .subslice_eus = 16},
    {"dg2", .subslices = 32, .subslice_eus = 16, .compute_engines = 1, .xe_hpg = true,
     .discrete = true},
    {"mtl", .subslices = 8, .subslice_eus = 16, .compute_engines = 1, .xe_hpg = true},
};

const struct device *device(void) {
    static const struct device *_Atomic chosen;
    const char *name = chosen ? NULL : getenv("SIM_DEVICE");
    for (size_t i = 0; name && i < COUNT(devices); i++)
        if (!strcmp(devices[i].name, name))
            chosen = &devices[i];
    if (!chosen) {
        fault("SIM_DEVICE names no simulated GPU");
        abort();
    }
    return chosen;
}

static int number_in(const char *variable) {
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 0) : 0;
}

uint64_t gpu_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * CLOCK_HZ + (uint64_t)now.tv_nsec * CLOCK_HZ / 1000000000;
}

int get_parameter(int parameter, int *value) {
    const int answers[][2] = {
        {I915_PARAM_CHIPSET_ID, number_in("SIM_PCI_ID")},
        {I915_PARAM_REVISION, number_in("SIM_REVISION")},
        {I915_PARAM_SUBSLICE_TOTAL, device()->subslices},
        {I915_PARAM_EU_TOTAL, device()->subslices * device()->subslice_eus},
        {I915_PARAM_CS_TIMESTAMP_FREQUENCY, CLOCK_HZ},
        {I915_PARAM_MMAP_GTT_VERSION, 4},
        {I915_PARAM_HAS_SCHEDULER,
         I915_SCHEDULER_CAP_ENABLED | I915_SCHEDULER_CAP_PRIORITY | I915_SCHEDULER_CAP_PREEMPTION},
        {I915_PARAM_HAS_CONTEXT_ISOLATION, device()->compute_engines ? 0x1f : 0xf},
        {I915_PARAM_HAS_EXEC_SOFTPIN, 1},
        {I915_PARAM_HAS_EXEC_FENCE_ARRAY, 1},
        {I915_PARAM_HAS_EXEC_TIMELINE_FENCES, 1},
        {I915_PARAM_HAS_USERPTR_PROBE, 1},
    };
    for (size_t i = 0; i < COUNT(answers); i++)
        if (answers[i][0] == parameter) {
            *value = answers[i][1];
            return 0;
        }
    trace("no parameter %d", parameter);
    return EINVAL;
}

// One slice of equal subslices, which is how the kernel reports all of these devices.
static int describe_topology(struct drm_i915_query_topology_info *info) {
    int subslices = device()->subslices, mask_size = (subslices + 7) / 8;
    int eu_mask_size = device()->subslice_eus / 8;
    *info = (struct drm_i915_query_topology_info){.max_slices = 1,
                                                  .max_subslices = subslices,
                                                  .max_eus_per_subslice = device()->subslice_eus,
                                                  .subslice_offset = 1,
                                                  .subslice_stride = mask_size,
                                                  .eu_offset = 1 + mask_size,
                                                  .eu_stride = eu_mask_size};
    info->data[0] = 1;
    for (int i = 0; i < subslices; i++)
        info->data[1 + i / 8] |= 1 << i % 8;
    memset(info->data + info->eu_offset, 0xff, eu_mask_size * subslices);
    return sizeof *info + info->eu_offset + eu_mask_size * subslices;
}

static int describe_engines(struct drm_i915_query_engine_info *info) {
    const int classes[] = {I915_ENGINE_CLASS_RENDER, I915_ENGINE_CLASS_COPY,
                           I915_ENGINE_CLASS_COMPUTE};
    info->num_engines = 2 + device()->compute_engines;
    for (unsigned i = 0; i < info->num_engines; i++)
        info->engines[i].engine.engine_class = classes[i];
    return sizeof *info + info->num_engines * sizeof *info->engines;
}

static int describe_memory(struct drm_i915_query_memory_regions *info) {
    info->num_regions = 1 + device()->discrete;
    for (unsigned i = 0; i < info->num_regions; i++) {
        struct drm_i915_memory_region_info *region = &info->regions[i];
        region->region.memory_class = i ? I915_MEMORY_CLASS_DEVICE : I915_MEMORY_CLASS_SYSTEM;
        region->probed_size = region->probed_cpu_visible_size = 8 * GIB;
        region->unallocated_size = region->unallocated_cpu_visible_size = 8 * GIB;
    }
    return sizeof *info + info->num_regions * sizeof *info->regions;
}

void answer_query(struct drm_i915_query_item *item) {
    void *answer = calloc(1, 4096);
    int size = -EINVAL;
    if (item->query_id == DRM_I915_QUERY_TOPOLOGY_INFO ||
        (item->query_id == DRM_I915_QUERY_GEOMETRY_SUBSLICES && device()->xe_hpg))
        size = describe_topology(answer);
    else if (item->query_id == DRM_I915_QUERY_ENGINE_INFO)
        size = describe_engines(answer);
    else if (item->query_id == DRM_I915_QUERY_MEMORY_REGIONS)
        size = describe_memory(answer);
    else
        trace("no query %#llx", item->query_id);
    if (size > 0 && item->length >= size)
        memcpy((void *)item->data_ptr, answer, size);
    item->length = item->length && item->length < size ? -EINVAL : size;
    free(answer);
}
