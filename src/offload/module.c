#include "offload/module.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

typedef void message_setter(const char *text);

static message_setter *_Atomic set_host_message;

const tw_device_kind *twite_device_module(const char *version, size_t stamp,
                                          message_setter *set_message) {
    set_host_message = set_message;
    return strcmp(version, TWITE_VERSION) == 0 && stamp == TW_MODULE_STAMP ? &tw_module_kind : NULL;
}

void tw_set_message(const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    set_host_message(text);
}
