#include "offload/kinds.h"

#include "core/error.h"
#include "core/module.h"

const char *const tw_device_kind_names[] = {"coherent", "opencl", "fpga-sim", NULL};

twite_status tw_device_kind_at(size_t index, const tw_device_kind **kind) {
    *kind = &tw_coherent_kind;
    if (index == 0)
        return TWITE_OK;
    const char *name = tw_device_kind_names[index];
    tw_module_entry *entry = NULL;
    TW_TRY(tw_load_module(name, name, "twite_device_module", (void **)&entry));
    *kind = entry ? entry(TWITE_VERSION, TW_MODULE_STAMP, twite_set_error_message) : NULL;
    return *kind ? TWITE_OK
                 : TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                           "libtwite-%s.so is of another version; build it again", name);
}
