/* The two ends of a transform. Its user makes these kernels from end_templates.h, so that
 * whatever turns samples into floats, and outputs into results, is fused with a butterfly. */
#ifndef TW_FFT_SCRAMBLED_ENDS_H
#define TW_FFT_SCRAMBLED_ENDS_H

#include "fft/scrambled/kernels.h"

/* An entry has 3, 5 or 7 legs, or makes this many groups, or as many as the kernels' radix. */
enum { TW_FFT_FEW_GROUPS = 4, TW_FFT_ENTRY_KINDS = 5 };

static inline size_t tw_fft_entry_kind(size_t legs, bool real) {
    return legs % 2 ? 1 + legs / 2 : (size_t)(legs >> real != TW_FFT_FEW_GROUPS);
}

/* The largest entries are quickest where each leg has this many samples in a row, and the next leg
 * follows. Then every address is a constant, and none has to be kept on the stack. */
enum { TW_FFT_PIECE_STEPS = 256 };

/* To bring wider samples into that order would cost more than it saves. */
enum { TW_FFT_MOST_COPIED_BYTES = 2 };

/* An exit has one twiddle for all lanes, or one for each, or takes the runs of leaves. */
typedef enum tw_fft_exit_kind {
    TW_FFT_TWIDDLED,
    TW_FFT_TWISTED,
    TW_FFT_FROM_LEAF,
    TW_FFT_EXIT_KINDS
} tw_fft_exit_kind;

/* The first stage of the first pass, on `lanes` adjacent columns. Leg j of butterfly q is row
 * j butterflies + q, found at j leg_bytes + q step_bytes. Output k goes to point q of group k. */
typedef struct tw_fft_entry {
    const char *samples;
    size_t leg_bytes, step_bytes;
    size_t butterflies;
    const float *window; /* A vector for each leg of each butterfly, in that order; or unused. */
    float *groups;
    size_t group_pitch;
    size_t run_bits; /* A group has a point of padding after each 2^run_bits. */
    /* Real input keeps the groups from 1 to below half its legs, from the start of `groups`. In
     * place of group 0 it writes the sum of its even legs to row q here, and that of its odd legs
     * `odd_offset` further on. An odd number of legs has one sum of all. */
    float *folded;
    size_t folded_pitch, odd_offset;
    /* Or NULL. The next pieces, for an entry of the kernels' radix whose `samples` are a piece of
     * each leg, end to end, and go to points without padding. The entry copies them to `next_copy`
     * as it goes, or only prefetches them if they are too wide. */
    const char *next;
    size_t next_leg_bytes;
    char *next_copy;
} tw_fft_entry;

typedef void tw_fft_entry_fn(const tw_fft_entry *entry);

/* The last stage of the second pass: one butterfly on each of `runs` runs. Output k of run r is
 * result `first` + r radix + k. */
typedef void tw_fft_exit_fn(const float *data, size_t runs, const float *twiddles,
                            const void *context, size_t first, tw_prefetch *prefetch);

/* Puts `lanes` frames of `values` numbers side by side, as values / 2 points with a point of
 * padding after each 2^run_bits. There are at least `lanes` values. `window` has a weight for each
 * number, or is unused. */
typedef void tw_fft_gather_fn(const char *const *frames, size_t values, const float *window,
                              size_t run_bits, float *points);

#endif
