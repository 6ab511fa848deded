/* What a kind of device implements. A module, which is loaded at run time, exports one such table,
 * and must be of the same build as the library. */
#ifndef TW_OFFLOAD_DRIVER_H
#define TW_OFFLOAD_DRIVER_H

#include "offload/unit_format.h"
#include "twite/offload.h"

typedef enum tw_problem_kind { TW_PROBLEM_FFT, TW_PROBLEM_UNITS, TW_PROBLEM_CHAIN } tw_problem_kind;

/* Rows are independent: transforms, units, or TWITE_CHAIN_MULTIPLE numbers. */
typedef struct tw_problem {
    tw_problem_kind kind;
    size_t rows;
    size_t source_row_bytes, target_row_bytes;
    bool doubles;
    bool in_place; /* It may be. */

    twite_fft_options fft; /* Its `batch` is `rows`. With a shape, all of it is one row. */
    double scale;

    tw_layout layout;
    tw_unit_format format;
    const float *weights; /* Of each step of a frame's blocks; NULL if all are 1. */

    twite_chain_options chain;
} tw_problem;

enum { TW_MOST_DEPTH = 3 };

/* One run of a kernel. */
typedef struct tw_piece {
    void *kernel;       /* NULL for an empty job. */
    const char *source; /* Both are NULL to work on the device's own memory. */
    char *target;
    bool shared; /* Both lie in memory for which `alloc` gave a handle. */
    size_t lane; /* Below the depth. A lane has one piece in flight. */
} tw_piece;

/* An open device. */
typedef struct tw_driver {
    void *state;
    twite_device_info info;
    size_t depth;       /* Pieces that may be in flight. */
    size_t piece_bytes; /* The larger side of a piece should be no more. */
    bool is_reference;  /* It is the CPU's own code, so it needs no check and takes any memory. */
    double unit_error;  /* Of a spectrometer in fixed point, as a share of its sums; or 0. */
    _Atomic uint64_t cycles; /* A simulator counts them here. */
} tw_driver;

/* `start` and `finish` run on the device's thread, and the others on any, perhaps at once. */
typedef struct tw_device_kind {
    /* False after the last. */
    bool (*list)(size_t index, twite_device_info *info);
    /* `variant` is what follows the first colon of the name, or NULL. */
    twite_status (*open)(const char *variant, tw_driver *driver);
    void (*close)(void *state);

    twite_status (*alloc)(void *state, size_t bytes, void **memory, void **handle);
    void (*free)(void *state, void *memory, void *handle);

    /* The kernel must be dropped on failure too. `problem` does not last. */
    twite_status (*build)(void *state, const tw_problem *problem, void **kernel);
    void (*drop)(void *kernel);

    /* After a failure of either, the piece touches no memory. `finish` follows each start that
     * succeeds, in their order, and is NULL if that has done all. */
    twite_status (*start)(void *state, const tw_piece *piece);
    twite_status (*finish)(void *state, size_t lane);
} tw_device_kind;

extern const tw_device_kind tw_coherent_kind;

/* Changes with the version and with these structs. */
#define TW_MODULE_STAMP (sizeof(tw_problem) << 16 | sizeof(tw_driver) << 8 | sizeof(tw_device_kind))

/* What a module exports, as `twite_device_module`. NULL if it is of another build. The module sets
 * messages through `set_message`, since the library may be linked statically. */
typedef const tw_device_kind *tw_module_entry(const char *version, size_t stamp,
                                              void (*set_message)(const char *));

#endif
