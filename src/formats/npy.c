#include "formats/npy.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void tw_npy_header(char header[TW_NPY_HEADER_BYTES], const char *type, const uint64_t *shape,
                   size_t dimensions) {
    static const unsigned char start[10] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, TW_NPY_HEADER_BYTES - 10, 0};
    memcpy(header, start, sizeof start);
    char *end = header + TW_NPY_HEADER_BYTES;
    char *at = header + sizeof start;
    at += snprintf(at, (size_t)(end - at), "{'descr': '%.8s', 'fortran_order': False, 'shape': (",
                   type);
    for (size_t i = 0; i < dimensions; i++)
        at += snprintf(at, (size_t)(end - at), "%" PRIu64 ", ", shape[i]);
    at += snprintf(at, (size_t)(end - at), "), }");
    memset(at, ' ', (size_t)(end - at));
    end[-1] = '\n';
}
