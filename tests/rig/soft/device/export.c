// Memory that is exported. llvmpipe's GL_EXT_memory_object_fd takes no DMA-BUF, only a file that
// starts with a header of Mesa's own, so that is what stands for one here.
#include "memory.h"
#include <sys/mman.h>

enum { CONTENTS = 4096 };

struct header {
    size_t file_size, contents;
    unsigned char driver[16];
};

static bool write_header(int file, size_t file_size) {
    // The driver is named by the SHA-1 of "llvmpipe", in builds that are made from a release.
    struct header header = {file_size,
                            CONTENTS,
                            {0x6c, 0xb9, 0xee, 0x07, 0x4a, 0x0b, 0xad, 0x7b, 0x01, 0x2e, 0x1b, 0xe9,
                             0x69, 0x7e, 0x53, 0x0f}};
    // Mesa finds the header again through the word before the contents.
    size_t word = sizeof header.contents;
    return pwrite(file, &header, sizeof header, 0) == sizeof header &&
           pwrite(file, &header.contents, word, CONTENTS - word) == (ssize_t)word;
}

ze_result_t exportable_allocation(size_t size, struct allocation **out) {
    if (switches.export == NO_EXPORT)
        return FAILURE(UNSUPPORTED_ENUMERATION);
    // A stray export shows GL the memory before the device's.
    size_t range = roundup(size, CONTENTS);
    size_t offset = CONTENTS + (switches.export == STRAY_EXPORT ? range : 0);
    int file = memfd_create("softze-export", MFD_CLOEXEC);
    if (file < 0)
        return FAILURE(OUT_OF_HOST_MEMORY);
    if (ftruncate(file, offset + range) || !write_header(file, offset + range) ||
        map_file(file, offset, size, out) != OK) {
        close(file);
        return FAILURE(OUT_OF_DEVICE_MEMORY);
    }
    (*out)->is_exportable = true;
    (*out)->file = file;
    return OK;
}

// Every call gives the same descriptor.
ze_result_t export_allocation(struct allocation *allocation, ze_external_memory_export_fd_t *out) {
    if (!allocation->is_exportable || out->flags != ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF)
        return violation("an allocation was not made to be exported so");
    allocation->was_exported = true;
    out->fd = allocation->file;
    return OK;
}

// Runtime 22 never closes a descriptor that it has given out.
void close_export(struct allocation *allocation) {
    if (allocation->is_exportable && !(allocation->was_exported && switches.runtime_22))
        close(allocation->file);
}
