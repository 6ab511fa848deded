#include "radio/power/packed_unit.h"

#include <string.h>

typedef struct counts {
    uint32_t frames, lost;
    uint32_t valid_frames[];
} counts;

/* The sums come first, then the squares, then the counts. */
static size_t squares_offset(const tw_backend *backend) {
    return tw_round_up(tw_unit_sums_size(backend) * sizeof(float), sizeof(double));
}

static size_t counts_offset(const tw_backend *backend) {
    return squares_offset(backend) + tw_unit_squares_size(backend) * sizeof(double);
}

size_t tw_packed_unit_bytes(const tw_backend *backend) {
    return tw_round_up(counts_offset(backend) + sizeof(counts) +
                           backend->layout->inputs * sizeof(uint32_t),
                       TW_CACHE_LINE);
}

static void move(void *to, void *from, size_t bytes) {
    memcpy(to, from, bytes);
    memset(from, 0, bytes);
}

void tw_unit_pack(const tw_backend *backend, tw_unit *unit, char *packed) {
    move(packed, unit->sums, tw_unit_sums_size(backend) * sizeof(float));
    if (unit->squares)
        move(packed + squares_offset(backend), unit->squares,
             tw_unit_squares_size(backend) * sizeof(double));
    counts *tail = (void *)(packed + counts_offset(backend));
    *tail = (counts){(uint32_t)unit->frames, unit->lost};
    move(tail->valid_frames, unit->valid_frames, backend->layout->inputs * sizeof(uint32_t));
    unit->lost = 0;
}

tw_unit tw_unit_unpack(const tw_backend *backend, char *packed) {
    counts *tail = (void *)(packed + counts_offset(backend));
    void *squares = tw_unit_squares_size(backend) ? packed + squares_offset(backend) : NULL;
    return (tw_unit){tail->frames, (void *)packed, squares, tail->valid_frames, tail->lost};
}
