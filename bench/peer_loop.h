/* What a peer's library supplies to the spectrometer loop in peer_loop.c. */
#ifndef TW_BENCH_PEER_LOOP_H
#define TW_BENCH_PEER_LOOP_H

#include <stdbool.h>
#include <stddef.h>

/** Ends the program with the system's message about `what`, unless the condition holds. */
void require(bool condition, const char *what);

/** Zeroed memory on huge pages, where the kernel grants them. It is never freed. */
void *zeros(size_t bytes);

/** Plans a forward transform of 2 * `channels` floats, which are real samples or complex pairs.
 *
 * Returns the array into which peer_transform() will write `channels` complex bins. That may be
 * `samples` itself. A library that plans by measuring keeps its plans in the file `wisdom`.
 */
float *peer_plan(float *samples, size_t channels, bool real, bool in_place, const char *wisdom);

/** Runs the plan. It may destroy the samples. */
void peer_transform(void);

const char *peer_version(void);

#endif
