/* Cuts jobs into pieces, and keeps as many in flight as the driver takes, from one job to the next.
 */
#include "core/fp_mode.h"
#include "offload/device.h"

typedef struct flight {
    twite_ticket ticket;
    bool started, ends_job;
} flight;

typedef struct server {
    twite_device *device;
    twite_ticket ticket; /* Of the job whose pieces are being started, or that comes next. */
    size_t item, piece;
    bool shared, failed;
    flight flights[TW_MOST_DEPTH];
    size_t oldest, in_flight;
} server;

static tw_piece piece_of(const server *self, const twite_job *job, size_t lane) {
    const twite_device_plan *plan = job->plan;
    if (!plan)
        return (tw_piece){.lane = lane};
    bool is_rest = plan->kernels[1] && self->piece + 1 == plan->pieces;
    tw_piece piece = {plan->kernels[is_rest], .shared = self->shared, .lane = lane};
    if (job->source) {
        piece.source = (const char *)job->source + self->item * plan->source_bytes +
                       self->piece * plan->source_piece_bytes;
        piece.target = (char *)job->target + self->item * plan->target_bytes +
                       self->piece * plan->target_piece_bytes;
    }
    return piece;
}

static bool record(server *self, twite_ticket ticket, twite_status status) {
    if (status != TWITE_OK) {
        tw_queue_fail(&self->device->queue, ticket, tw_device_blame(self->device, status));
        self->failed = self->failed || ticket == self->ticket;
    }
    return status == TWITE_OK;
}

static void start_piece(server *self, const twite_job *job) {
    twite_device *device = self->device;
    const twite_device_plan *plan = job->plan;
    if (plan && self->item == 0 && self->piece == 0 && !device->driver.is_reference)
        self->shared = tw_device_owns(device, job->source, job->count * plan->source_bytes) &&
                       tw_device_owns(device, job->target, job->count * plan->target_bytes);
    size_t lane = self->oldest + self->in_flight++;
    lane -= lane < device->driver.depth ? 0 : device->driver.depth;
    tw_piece piece = piece_of(self, job, lane);
    flight *own = &self->flights[lane];
    own->ticket = self->ticket;
    own->started = !self->failed &&
                   record(self, self->ticket, device->kind->start(device->driver.state, &piece));
    if (plan && ++self->piece == plan->pieces) {
        self->piece = 0;
        self->item++;
    }
    own->ends_job = !plan || self->failed || self->item == job->count;
    if (own->ends_job) {
        self->ticket++;
        self->item = self->piece = 0;
        self->failed = false;
    }
}

static void finish_piece(server *self) {
    twite_device *device = self->device;
    const flight *own = &self->flights[self->oldest];
    if (own->started && device->kind->finish)
        record(self, own->ticket, device->kind->finish(device->driver.state, self->oldest));
    if (own->ends_job)
        tw_queue_end(&device->queue, own->ticket);
    self->oldest = self->oldest + 1 < device->driver.depth ? self->oldest + 1 : 0;
    self->in_flight--;
}

void *tw_device_serve(void *device) {
    server self = {device, .ticket = TW_FIRST_TICKET};
    tw_queue *queue = &self.device->queue;
    tw_fp_mode_enter();
    while (!queue->closing || self.in_flight > 0) {
        bool has_room = self.in_flight < self.device->driver.depth && !queue->closing;
        const twite_job *job = has_room ? tw_queue_peek(queue, self.ticket) : NULL;
        if (job)
            start_piece(&self, job);
        else if (self.in_flight > 0)
            finish_piece(&self);
        else
            tw_queue_expect(queue, self.ticket);
    }
    return NULL;
}
