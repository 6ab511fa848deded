/* In the shared library, core/error.h leads to the message that libtwite keeps. */
#include <stdarg.h>
#include <stdio.h>

#include "core/error.h"

void tw_set_message(const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    twite_set_error_message(text);
}
