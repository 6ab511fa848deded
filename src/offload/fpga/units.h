/* A spectrometer's units, as jobs of the core in fixed point: one for each input. */
#ifndef TW_OFFLOAD_FPGA_UNITS_H
#define TW_OFFLOAD_FPGA_UNITS_H

#include "offload/driver.h"
#include "offload/fpga/board.h"

/* All zeros can be freed. */
typedef struct tw_fpga_units {
    tw_layout layout;
    tw_unit_format format;
    size_t points;
    int32_t *weights; /* By block, the oldest first. */
    double gain;      /* From the library's weights to these. */
    double growth;    /* Of the variance of noise, from a sample to a bin, without any shift. */
    char *samples;
    uint64_t *sums;
} tw_fpga_units;

/* `limits` is the top half of the design's register. */
twite_status tw_fpga_units_init(tw_fpga_units *self, const tw_problem *problem, uint32_t limits);
void tw_fpga_units_free(tw_fpga_units *self);

/* Runs a job, and waits for it. */
typedef struct tw_job_runner {
    twite_status (*run)(void *context, const tw_descriptor *job, const char *source, char *target,
                        size_t target_bytes);
    void *context;
} tw_job_runner;

twite_status tw_fpga_load_weights(const tw_fpga_units *self, tw_job_runner runner);

twite_status tw_fpga_make_unit(const tw_fpga_units *self, tw_job_runner runner, const char *source,
                               float *sums);

#endif
