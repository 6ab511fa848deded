/* The device that --device names. */
#ifndef TW_APP_CLI_DEVICE_H
#define TW_APP_CLI_DEVICE_H

#include "core/error.h"
#include "twite/offload.h"

static inline twite_status tw_open_device(const char *name, twite_device **device,
                                          twite_device_info *info) {
    info->size = sizeof *info;
    TW_TRY(twite_device_open(name, NULL, device));
    return twite_device_describe(*device, info);
}

#endif
