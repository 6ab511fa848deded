#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_BYTES = 1024 };

static _Thread_local char message[MESSAGE_BYTES];

void tw_set_message(const char *format, ...) {
    char text[MESSAGE_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (length >= MESSAGE_BYTES)
        memcpy(text + MESSAGE_BYTES - sizeof "...", "...", sizeof "...");
    memcpy(message, text, sizeof message);
}

const char *twite_error_message(void) {
    return message;
}

void twite_set_error_message(const char *text) {
    tw_set_message("%s", text ? text : "");
}
