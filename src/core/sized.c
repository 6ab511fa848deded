#include "core/sized.h"

#include <string.h>

#include "core/error.h"
#include "core/integer.h"

/* A size above this was never set, and the memory that it claims is not there to read. */
enum { LARGEST_STRUCT = 4096 };

static twite_status their_size(const void *theirs, size_t least_size, const char *name,
                               size_t *size) {
    if (!theirs)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s is NULL", name);
    memcpy(size, theirs, sizeof *size);
    if (*size < least_size || *size > LARGEST_STRUCT)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s.size is %zu; set it to the size of the struct",
                       name, *size);
    return TWITE_OK;
}

twite_status tw_sized_read(void *ours, size_t our_size, size_t least_size, const void *theirs,
                           const char *name) {
    size_t size = 0;
    TW_TRY(their_size(theirs, least_size, name, &size));
    for (size_t i = our_size; i < size; i++) {
        if (((const unsigned char *)theirs)[i] != 0)
            return TW_FAIL(TWITE_ERROR_UNSUPPORTED, "%s sets a field that version %s does not have",
                           name, TWITE_VERSION);
    }
    memset(ours, 0, our_size);
    memcpy(ours, theirs, tw_min(size, our_size));
    return TWITE_OK;
}

twite_status tw_sized_write(void *theirs, const void *ours, size_t our_size, size_t least_size,
                            const char *name) {
    size_t size = 0;
    TW_TRY(their_size(theirs, least_size, name, &size));
    memset(theirs, 0, size);
    memcpy(theirs, ours, tw_min(size, our_size));
    memcpy(theirs, &size, sizeof size);
    return TWITE_OK;
}

twite_status tw_check_choice(const char *name, int value, int last) {
    if (value < 0 || value > last)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s is %d; it must be from 0 to %d", name, value,
                       last);
    return TWITE_OK;
}
