/* The single-precision backend: from packed samples to the sums and counts of units. */
#ifndef TW_SPECTROMETER_BACKEND_H
#define TW_SPECTROMETER_BACKEND_H

#include "spectrometer/layout.h"
#include "spectrometer/power.h"

enum { TW_BACKEND_MOST_FRAMES = TW_FFT_MAX_LANES };

/* Samples are fetched and separated this many bytes at a time, or a frame: they are still in L2
 * when they are transformed. */
enum { TW_BACKEND_BATCH_BYTES = 256 << 10 };

/* Immutable, so threads share it. */
typedef struct tw_backend {
    const tw_layout *layout;
    tw_power_plan power;
    size_t batch_frames; /* The most that one call takes, and the fewest that it is quick with. */
    size_t scratch_bytes;
} tw_backend;

twite_status tw_backend_init(tw_backend *backend, tw_arena *arena, const tw_layout *layout,
                             tw_isa isa);

/* Adds `frames` consecutive frames, each to its entry of `units`. `prefetch` says that the samples
 * are not in cache, and that more follow them in memory. */
void tw_backend_add(const tw_backend *backend, const char *samples, const tw_unit *const *units,
                    size_t frames, bool prefetch, void *scratch);

#endif
