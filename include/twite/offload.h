/** Jobs on a device: a dedicated host thread, OpenCL, or a simulated FPGA.
 *
 * A job is submitted without blocking, and gives a ticket to poll or wait for. Jobs end in the
 * order of their submission, but may run at the same time, so none may use memory that another in
 * flight writes. Any number of threads may make these calls on one device, but for the one that
 * closes it. A device does not survive a fork, and after one OpenCL opens only if it has not been
 * used.
 */
#ifndef TWITE_OFFLOAD_H
#define TWITE_OFFLOAD_H

#include <stddef.h>
#include <stdint.h>

#include "twite/fft.h"
#include "twite/spectrometer.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TWITE_DEVICE_MAX_JOBS 256 /**< In flight. */
#define TWITE_UNIT_MAX_FRAMES 32
#define TWITE_CHAIN_MULTIPLE 128

/** The caller sets `size`. */
typedef struct twite_device_info {
    size_t size;
    char name[32];         /**< In full, as "coherent" or "opencl:copy:0". */
    char description[256]; /**< From the driver. */
    uint64_t memory_bytes; /**< Of its own; 0 if it has only the host's. */
    int has_double;
    int is_cpu;          /**< Nonzero: it works on the host's own cores. */
    double simulated_hz; /**< The clock of a device that is only simulated; otherwise 0. */
    uint64_t cycles;     /**< That an open simulated device has spent on jobs. */
} twite_device_info;

/** Describes each device that can be opened, from index 0 up. After the last, `name` is empty. */
TWITE_API twite_status twite_device_list(size_t index, twite_device_info *info);

/** Start from `{.size = sizeof options}`: zero is the default of every other field. */
typedef struct twite_device_options {
    size_t size;
    /** How long the device's thread watches for a job, and a wait for its end, before they sleep.
     * Default 0.0002; below 0 for not at all. A thread that is asleep takes 10 to 100 us to wake.
     */
    double spin_seconds;
} twite_device_options;

typedef struct twite_device twite_device;

/** `name` is "coherent", or "opencl" for the best, or "opencl:MODE" or "opencl:MODE:INDEX", where
 * MODE is copy, map or svm, or "fpga-sim" with perhaps settings, as ":mhz=200,gbs=3". `options` may
 * be NULL. On failure `*opened` is NULL. */
TWITE_API twite_status twite_device_open(const char *name, const twite_device_options *options,
                                         twite_device **opened);

/** Drops the work that has not begun, and waits for the rest: afterwards no job touches its memory.
 * It destroys the device's plans and frees its memory. Takes NULL. */
TWITE_API void twite_device_close(twite_device *device);

TWITE_API twite_status twite_device_describe(const twite_device *device, twite_device_info *info);

/** Memory that the device reaches in its quickest way, aligned to 64 bytes. A job takes any other
 * memory too. On failure `*memory` is NULL. */
TWITE_API twite_status twite_device_alloc(twite_device *device, size_t bytes, void **memory);

/** First waits for the jobs in flight. Takes NULL for the memory. */
TWITE_API void twite_device_free(twite_device *device, void *memory);

/** What a device does to one item. Making one may compile code. Unless the device is "coherent",
 * it is then tried on known data, and fails with TWITE_ERROR_DEVICE if the result is wrong. On
 * failure `*created` is NULL. */
typedef struct twite_device_plan twite_device_plan;

/** An item is the options' whole batch, in float or double, packed. Devices other than "coherent"
 * take `length` and `batch` but no shape, and cut a large batch into pieces. */
TWITE_API twite_status twite_device_plan_fft(twite_device *device, const twite_fft_options *options,
                                             twite_device_plan **created);

/** An item is `units` spectrometer units, one after another. A unit is `options->integrate` frames,
 * from 1 to TWITE_UNIT_MAX_FRAMES. The sink is not used. docs/offload.md has the layouts. */
TWITE_API twite_status twite_device_plan_units(twite_device *device,
                                               const twite_spectrometer_options *options,
                                               size_t units, twite_device_plan **created);

/** Start from `{.size = sizeof options}`. Each number x becomes x + factor x, `links` times. */
typedef struct twite_chain_options {
    size_t size;
    size_t length; /**< The numbers in an item: a multiple of TWITE_CHAIN_MULTIPLE. */
    size_t links;  /**< From 1 to 2^20. */
    double factor;
    twite_precision precision;
} twite_chain_options;

/** The roofline's kernel. */
TWITE_API twite_status twite_device_plan_chain(twite_device *device,
                                               const twite_chain_options *options,
                                               twite_device_plan **created);

/** The caller sets `size`. */
typedef struct twite_device_plan_info {
    size_t size;
    size_t source_bytes, target_bytes; /**< Of an item. */
    size_t pieces;                     /**< That an item is cut into. */
} twite_device_plan_info;

TWITE_API twite_status twite_device_plan_describe(const twite_device_plan *plan,
                                                  twite_device_plan_info *info);

/** First waits for the device's jobs in flight. Takes NULL. */
TWITE_API void twite_device_plan_destroy(twite_device_plan *plan);

/** Start from `{.size = sizeof job}`. It is not needed after its submission. */
typedef struct twite_job {
    size_t size;
    const twite_device_plan *plan; /**< NULL for an empty job, which only makes the round trip. */
    /** `count` items, one after another, at any alignment. The two lie apart or, for complex
     * transforms and chains, may be equal. If both are NULL, a device with memory of its own works
     * on what it has there, which times its kernel alone. */
    const void *source;
    void *target;
    size_t count;
} twite_job;

typedef uint64_t twite_ticket; /**< Never 0. */

/** Fails with TWITE_ERROR_BUSY if TWITE_DEVICE_MAX_JOBS are in flight. Otherwise the job owns its
 * memory until it has ended. A ticket need not be asked for again. */
TWITE_API twite_status twite_job_submit(twite_device *device, const twite_job *job,
                                        twite_ticket *ticket);

/** Sets `*ended`, and if the job has, returns its status. A job that fails does not stop later
 * ones. The last TWITE_DEVICE_MAX_JOBS failures are kept; a job before those counts as failed. */
TWITE_API twite_status twite_job_poll(twite_device *device, twite_ticket ticket, int *ended);

/** Returns the job's status, or after `seconds` TWITE_ERROR_TIMEOUT: the job then goes on, and
 * still owns its memory. `seconds` may be INFINITY. */
TWITE_API twite_status twite_job_wait(twite_device *device, twite_ticket ticket, double seconds);

/** A spectrometer whose units are made on the device, which must stay open until it is destroyed.
 * Its threads, by default 2 to 4, fetch the samples of jobs while others run. Its values are
 * within 1e-5 of the CPU's, and it fails with TWITE_ERROR_DEVICE if the device does. */
TWITE_API twite_status twite_device_spectrometer_create(twite_device *device,
                                                        const twite_spectrometer_options *options,
                                                        twite_spectrometer **created);

#ifdef __cplusplus
}
#endif

#endif
