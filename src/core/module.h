/* Modules hold what few runs need, so that the others do not wait for its libraries to load. */
#ifndef TW_CORE_MODULE_H
#define TW_CORE_MODULE_H

#include "twite/core.h"

/* Loads libtwite-NAME.so for good, since its threads may outlast its use. `*entry` is NULL if it
 * lacks the symbol. `target` is the make target that builds it. */
twite_status tw_load_module(const char *name, const char *target, const char *symbol, void **entry);

#endif
