#include "twite/core.h"

const char *twite_version(void) {
    return TWITE_VERSION;
}
