/* The public calls on jobs. */
#include <math.h>

#include "core/error.h"
#include "core/sized.h"
#include "offload/device.h"

static twite_status check_arrays(const twite_device *device, const twite_job *job) {
    const twite_device_plan *plan = job->plan;
    size_t source_bytes = tw_saturating_product(job->count, plan->source_bytes);
    size_t target_bytes = tw_saturating_product(job->count, plan->target_bytes);
    if (tw_max(source_bytes, target_bytes) > PTRDIFF_MAX)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "job.count is %zu, more than memory can hold",
                       job->count);
    if (!job->source && !job->target && device->driver.info.memory_bytes > 0)
        return TWITE_OK;
    if (!job->source || !job->target)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "job.%s is NULL", job->source ? "target" : "source");
    uintptr_t distance = (uintptr_t)job->target - (uintptr_t)job->source;
    if (distance == 0 ? !plan->in_place : distance < source_bytes || -distance < target_bytes)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "job.source and job.target overlap; they must be %sapart",
                       plan->in_place ? "equal or " : "");
    return TWITE_OK;
}

twite_status twite_job_submit(twite_device *device, const twite_job *job, twite_ticket *ticket) {
    if (!ticket)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "ticket is NULL");
    *ticket = 0;
    TW_TRY(tw_device_check(device));
    twite_job own;
    TW_TRY(tw_sized_read(&own, sizeof own, TW_SIZE_THROUGH(twite_job, count), job, "job"));
    if (own.plan && own.plan->device != device)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "job.plan was made for another device");
    if (!own.plan != (own.count == 0))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       own.plan ? "job.count is 0; it must be 1 or more" : "job.plan is NULL");
    if (own.plan)
        TW_TRY(check_arrays(device, &own));
    if (tw_queue_put(&device->queue, &own, ticket))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_BUSY, "%s: has %d jobs in flight; wait for one",
                   device->driver.info.name, TWITE_DEVICE_MAX_JOBS);
}

static twite_status check_ticket(const twite_device *device, twite_ticket ticket) {
    TW_TRY(tw_device_check(device));
    if (ticket < TW_FIRST_TICKET || ticket >= device->queue.next_ticket)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "ticket is not one that this device has given");
    return TWITE_OK;
}

twite_status twite_job_poll(twite_device *device, twite_ticket ticket, int *ended) {
    if (!ended)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "ended is NULL");
    *ended = 0;
    TW_TRY(check_ticket(device, ticket));
    *ended = tw_queue_has_ended(&device->queue, ticket);
    return *ended ? tw_queue_outcome(&device->queue, ticket) : TWITE_OK;
}

twite_status twite_job_wait(twite_device *device, twite_ticket ticket, double seconds) {
    TW_TRY(check_ticket(device, ticket));
    if (!isgreaterequal(seconds, 0))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "seconds must be 0 or more");
    if (tw_queue_await(&device->queue, ticket, seconds))
        return tw_queue_outcome(&device->queue, ticket);
    return TW_FAIL(TWITE_ERROR_TIMEOUT, "%s: the job has not ended within %g s, and goes on",
                   device->driver.info.name, seconds);
}

twite_status tw_device_submit(twite_device *device, const twite_job *job, twite_ticket *ticket) {
    twite_status status = TWITE_OK;
    while ((status = twite_job_submit(device, job, ticket)) == TWITE_ERROR_BUSY)
        tw_queue_await(&device->queue, device->queue.next_ticket - TWITE_DEVICE_MAX_JOBS, INFINITY);
    return status;
}

twite_status tw_device_run(twite_device *device, const twite_job *job) {
    twite_ticket ticket = 0;
    TW_TRY(tw_device_submit(device, job, &ticket));
    return twite_job_wait(device, ticket, INFINITY);
}
