// Prints the build number of the first Level Zero driver, which is one of Intel's.
#include <level_zero/ze_api.h>
#include <stdio.h>

enum { VERSION_BASE = 0x01030000 };

int main(void) {
    uint32_t count = 1;
    ze_driver_handle_t driver;
    ze_driver_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    if (zeInit(ZE_INIT_FLAG_GPU_ONLY) || zeDriverGet(&count, &driver) || !count ||
        zeDriverGetProperties(driver, &properties))
        return 1;
    printf("%u\n", properties.driverVersion - VERSION_BASE);
    return 0;
}
