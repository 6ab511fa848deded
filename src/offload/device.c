/* The public calls on devices and their memory. */
#include "offload/device.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/cpus.h"
#include "core/error.h"
#include "core/sized.h"
#include "core/threads.h"
#include "offload/kinds.h"

static const double default_spin_seconds = 200e-6;

static atomic_uint forks;

static void count_fork(void) {
    forks++;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

twite_status tw_device_check(const twite_device *device) {
    if (!device)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "device is NULL");
    if (device->forks != forks)
        return TW_FAIL(TWITE_ERROR_DEVICE, "%s: was opened before a fork; fork first",
                       device->driver.info.name);
    return TWITE_OK;
}

twite_status tw_device_blame(const twite_device *device, twite_status status) {
    if (status != TWITE_OK)
        tw_set_message("%s: %s", device->driver.info.name, twite_error_message());
    return status;
}

static twite_status give_info(twite_device_info *info, const twite_device_info *ours) {
    return tw_sized_write(info, ours, sizeof *ours, TW_SIZE_THROUGH(twite_device_info, cycles),
                          "info");
}

twite_status twite_device_list(size_t index, twite_device_info *info) {
    twite_device_info found = {0};
    bool exists = false;
    sigset_t signals = tw_block_signals();
    for (size_t i = 0; tw_device_kind_names[i] && !exists; i++) {
        const tw_device_kind *kind = NULL;
        if (tw_device_kind_at(i, &kind) != TWITE_OK)
            continue;
        for (size_t own = 0; !exists && kind->list(own, &found); own++)
            exists = index-- == 0;
    }
    tw_restore_signals(signals);
    return give_info(info, exists ? &found : &(twite_device_info){0});
}

static twite_status open_driver(twite_device *self, const char *name) {
    size_t length = strcspn(name, ":");
    for (size_t i = 0; tw_device_kind_names[i]; i++) {
        if (strlen(tw_device_kind_names[i]) != length ||
            strncasecmp(name, tw_device_kind_names[i], length) != 0)
            continue;
        TW_TRY(tw_device_kind_at(i, &self->kind));
        return self->kind->open(name[length] ? name + length + 1 : NULL, &self->driver);
    }
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "is no device; name coherent, opencl or fpga-sim, or see 'twite devices'");
}

static twite_status start(twite_device *self, const char *name, double spin_seconds) {
    sigset_t signals = tw_block_signals();
    twite_status status = open_driver(self, name);
    tw_restore_signals(signals);
    if (status != TWITE_OK)
        return TW_FAIL(status, "%.80s: %s", name, twite_error_message());
    if (spin_seconds == 0)
        spin_seconds = tw_cpus_allowed() > 1 ? default_spin_seconds : -1;
    status = tw_queue_start(&self->queue, spin_seconds, self->driver.is_reference, tw_device_serve,
                            self);
    if (status != TWITE_OK)
        self->kind->close(self->driver.state);
    return tw_device_blame(self, status);
}

twite_status twite_device_open(const char *name, const twite_device_options *given,
                               twite_device **opened) {
    if (!opened || !name)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s is NULL", opened ? "name" : "opened");
    *opened = NULL;
    twite_device_options options = {0};
    if (given)
        TW_TRY(tw_sized_read(&options, sizeof options,
                             TW_SIZE_THROUGH(twite_device_options, spin_seconds), given,
                             "options"));
    if (isnan(options.spin_seconds))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "spin_seconds is not a number");
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    void *memory = NULL;
    if (posix_memalign(&memory, TW_QUEUE_APART, sizeof(twite_device)) != 0)
        return TW_OUT_OF_MEMORY();
    twite_device *self = memset(memory, 0, sizeof *self);
    self->forks = forks;
    pthread_mutex_init(&self->lists_lock, NULL);
    twite_status status = start(self, name, options.spin_seconds);
    if (status == TWITE_OK)
        *opened = self;
    else
        free(self);
    return status;
}

static void release(twite_device *self, tw_allocation *allocation) {
    self->kind->free(self->driver.state, allocation->memory, allocation->handle);
    free(allocation);
}

/* In the child of a fork, the driver's threads are gone, and its calls could wait for them. */
void twite_device_close(twite_device *device) {
    if (!device || device->forks != forks)
        return;
    tw_queue_stop(&device->queue);
    for (twite_device_plan *plan = device->plans, *next = NULL; plan; plan = next) {
        next = plan->next;
        tw_device_plan_free(plan);
    }
    for (tw_allocation *each = device->allocations, *next = NULL; each; each = next) {
        next = each->next;
        release(device, each);
    }
    device->kind->close(device->driver.state);
    pthread_mutex_destroy(&device->lists_lock);
    free(device);
}

twite_status twite_device_describe(const twite_device *device, twite_device_info *info) {
    TW_TRY(tw_device_check(device));
    twite_device_info ours = device->driver.info;
    ours.cycles = device->driver.cycles;
    return give_info(info, &ours);
}

twite_status twite_device_alloc(twite_device *device, size_t bytes, void **memory) {
    if (!memory)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "memory is NULL");
    *memory = NULL;
    TW_TRY(tw_device_check(device));
    tw_allocation *allocation = calloc(1, sizeof *allocation);
    if (!allocation)
        return TW_OUT_OF_MEMORY();
    twite_status status =
        device->kind->alloc(device->driver.state, tw_max(bytes, 1), memory, &allocation->handle);
    if (status != TWITE_OK) {
        free(allocation);
        *memory = NULL;
        return tw_device_blame(device, status);
    }
    pthread_mutex_lock(&device->lists_lock);
    *allocation = (tw_allocation){device->allocations, *memory, bytes, allocation->handle};
    device->allocations = allocation;
    pthread_mutex_unlock(&device->lists_lock);
    return TWITE_OK;
}

void twite_device_free(twite_device *device, void *memory) {
    if (!memory || !device || device->forks != forks)
        return;
    tw_queue_drain(&device->queue);
    pthread_mutex_lock(&device->lists_lock);
    tw_allocation **link = &device->allocations;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    tw_allocation *found = *link;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&device->lists_lock);
    if (found)
        release(device, found);
}

bool tw_device_owns(twite_device *device, const void *memory, size_t bytes) {
    bool owns = false;
    pthread_mutex_lock(&device->lists_lock);
    for (const tw_allocation *each = device->allocations; each && !owns; each = each->next)
        owns = each->handle && bytes <= each->bytes &&
               (uintptr_t)memory - (uintptr_t)each->memory <= each->bytes - bytes;
    pthread_mutex_unlock(&device->lists_lock);
    return owns;
}
