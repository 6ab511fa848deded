/* What a file's header may ask of the machine. */
#ifndef TW_APP_CLI_MACHINE_H
#define TW_APP_CLI_MACHINE_H

#include <unistd.h>

#include "core/integer.h"

/* In bytes. A container's lower limit is not seen. */
static inline size_t tw_machine_memory(void) {
    long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? tw_saturating_product((size_t)pages, (size_t)sysconf(_SC_PAGESIZE))
                     : SIZE_MAX - 1;
}

#endif
