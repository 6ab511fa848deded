/* Records the calling thread's error message. */
#ifndef TW_CORE_ERROR_H
#define TW_CORE_ERROR_H

#include "twite/core.h"

/* The arguments may include twite_error_message(), to add context to the last failure. */
void tw_set_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Sets the message and gives `status`. A macro, so that analysers see which status it is. */
#define TW_FAIL(status, ...) (tw_set_message(__VA_ARGS__), (status))

#define TW_OUT_OF_MEMORY() TW_FAIL(TWITE_ERROR_MEMORY, "out of memory")

/* Returns a failure to the caller. */
#define TW_TRY(call)                                                                               \
    do {                                                                                           \
        twite_status tried_ = (call);                                                              \
        if (tried_ != TWITE_OK)                                                                    \
            return tried_;                                                                         \
    } while (0)

#endif
