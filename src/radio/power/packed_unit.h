/* A unit in one block of memory, which starts on a cache line and can be sent elsewhere. */
#ifndef TW_RADIO_POWER_PACKED_UNIT_H
#define TW_RADIO_POWER_PACKED_UNIT_H

#include "radio/power/backend.h"

static inline size_t tw_unit_sums_size(const tw_backend *backend) {
    return backend->layout->planes * backend->sums_size;
}

static inline size_t tw_unit_squares_size(const tw_backend *backend) {
    const tw_layout *layout = backend->layout;
    return layout->options.kurtosis_sigma > 0 ? layout->inputs * backend->sums_size : 0;
}

size_t tw_packed_unit_bytes(const tw_backend *backend);

/* Leaves the unit as it was before its first frame. */
void tw_unit_pack(const tw_backend *backend, tw_unit *unit, char *packed);

/* Its arrays stay in the block. */
tw_unit tw_unit_unpack(const tw_backend *backend, char *packed);

#endif
