/* For a module, which has module.c linked in: that gives it its entry point and its messages. */
#ifndef TW_OFFLOAD_MODULE_H
#define TW_OFFLOAD_MODULE_H

#include "core/error.h"
#include "offload/driver.h"

extern const tw_device_kind tw_module_kind;

TWITE_API tw_module_entry twite_device_module;

#endif
