/* An open device, and its plans. */
#ifndef TW_OFFLOAD_DEVICE_H
#define TW_OFFLOAD_DEVICE_H

#include "offload/driver.h"
#include "offload/queue.h"

typedef struct tw_allocation {
    struct tw_allocation *next;
    char *memory;
    size_t bytes;
    void *handle;
} tw_allocation;

struct twite_device {
    tw_queue queue;
    const tw_device_kind *kind;
    tw_driver driver;
    unsigned forks; /* That the process had come through when it was opened. */

    pthread_mutex_t lists_lock;
    tw_allocation *allocations;
    twite_device_plan *plans;
};

/* An item is `pieces` runs of kernels[0], but the last is of kernels[1] if there is one. */
struct twite_device_plan {
    twite_device *device;
    void *kernels[2];
    size_t pieces;
    size_t source_bytes, target_bytes;
    size_t source_piece_bytes, target_piece_bytes;
    bool in_place;
    twite_device_plan *next;
};

/* Gives `status`, and puts the device's name before the message of a failure. */
twite_status tw_device_blame(const twite_device *device, twite_status status);

/* Refuses NULL, and a device that was opened before a fork. */
twite_status tw_device_check(const twite_device *device);

/* Whether these bytes lie in one allocation that has a handle. */
bool tw_device_owns(twite_device *device, const void *memory, size_t bytes);

/* Submits, waiting for room if it must. */
twite_status tw_device_submit(twite_device *device, const twite_job *job, twite_ticket *ticket);

/* The same, and waits for the end. */
twite_status tw_device_run(twite_device *device, const twite_job *job);

/* For a plan that is in no list and no job. */
void tw_device_plan_free(twite_device_plan *plan);

/* The device's thread. */
void *tw_device_serve(void *device);

#endif
