/* A long message is copied once, by its receiver, straight from the sender's memory. That is not
 * possible where what is received replaces what is sent. Two such ranks that are each other's peers
 * swap, half each. Any other sends in segments through its buffer, and takes in only as much as it
 * has sent. */
#include "mpi/transfers.h"

#include <stdlib.h>
#include <string.h>

#include "core/integer.h"

enum { MOST_BUFFERED_BYTES = 4096, CROWD = 4096 };

static tw_rank *rank_at(const tw_rank *self, int number) {
    return &self->world->ranks[number];
}

static _Noreturn void run_out_of_memory(tw_rank *self) {
    tw_rank_fail(self, TWITE_ERROR_MEMORY, "out of memory");
}

static void drop(const tw_packet *packet) {
    if (packet->kind == TW_PACKET_COPY)
        free(packet->pointer);
}

static tw_packet packet_for(const tw_rank *self, const tw_transfer *send, tw_packet_kind kind) {
    return (tw_packet){send->bytes, self->number, send->tag, send->context, .kind = kind};
}

static void post(tw_rank *self, tw_rank *receiver, const tw_packet *packet) {
    if (self->world->failed || !tw_inbox_put(&receiver->inbox, packet, &self->world->failed)) {
        drop(packet);
        run_out_of_memory(self);
    }
    tw_wake(receiver);
}

void tw_start_send(tw_rank *self, tw_transfer *send, bool buffered) {
    if (send->peer == TWITE_MPI_PROC_NULL) {
        send->done = true;
        return;
    }
    tw_rank *receiver = rank_at(self, send->peer);
    size_t most = buffered ? MOST_BUFFERED_BYTES : TW_INLINE_BYTES;
    tw_packet packet = packet_for(self, send, TW_PACKET_INLINE);
    /* An exchange relies on its short message being gone at once. */
    send->held_back = send->bytes <= most && receiver->crowded && receiver != self &&
                      send != &self->exchange.send;
    if (send->bytes > most || send->held_back) {
        packet.kind = TW_PACKET_DIRECT;
        packet.pointer = send;
    } else if (send->bytes > TW_INLINE_BYTES) {
        packet.kind = TW_PACKET_COPY;
        packet.pointer = malloc(send->bytes);
        if (!packet.pointer)
            run_out_of_memory(self);
        memcpy(packet.pointer, send->data, send->bytes);
    } else if (send->bytes > 0) {
        memcpy(packet.payload, send->data, send->bytes);
    }
    atomic_store_explicit(&send->done, packet.kind != TW_PACKET_DIRECT, memory_order_relaxed);
    post(self, receiver, &packet);
}

/* How much of its data a receive may overwrite by now. */
static size_t writable_bytes(const tw_rank *self, const tw_transfer *receive) {
    const tw_exchange *own = &self->exchange;
    if (receive != &own->receive || !own->sending || own->rest)
        return SIZE_MAX;
    return own->produced;
}

/* Returns whether it got any further. */
static bool advance_receive(tw_rank *self, tw_transfer *receive) {
    const tw_packet *packet = &receive->packet;
    tw_rank *sender = rank_at(self, packet->source);
    size_t start = receive->received;
    size_t writable = writable_bytes(self, receive);
    size_t end = tw_min(packet->bytes, writable);
    bool segmented = packet->kind >= TW_PACKET_SEGMENTS;
    tw_transfer *send = packet->kind == TW_PACKET_DIRECT ? packet->pointer : NULL;
    const char *from = NULL;
    if (segmented) {
        size_t size = self->world->options.buffer_bytes;
        size_t segment = size / TW_BUFFER_SEGMENTS;
        end = tw_min(tw_min(end, sender->exchange.produced), start - start % segment + segment);
        from = sender->buffer + start % size;
    } else if (end > start) {
        from = send                             ? send->data
               : packet->kind == TW_PACKET_COPY ? packet->pointer
                                                : packet->payload;
        from += start;
    }
    if (receive == &self->exchange.receive)
        self->blocked_by_own_send = end == writable && end < packet->bytes;
    if (end > start)
        memcpy(receive->data + start, from, end - start);
    receive->received = end;
    if (segmented && end > start) {
        sender->exchange.consumed = end;
        tw_wake(sender);
    }
    if (end < packet->bytes)
        return end > start;
    if (send) {
        send->done = true;
        tw_wake(sender);
    }
    drop(packet);
    atomic_store_explicit(&receive->done, true, memory_order_relaxed);
    return true;
}

static void answer_swap(tw_rank *sender, bool offered) {
    *(offered ? &sender->exchange.offered : &sender->exchange.refused) = true;
    tw_wake(sender);
}

static void match(tw_rank *self, tw_transfer *receive, const tw_packet *packet) {
    if (packet->bytes > receive->bytes) {
        drop(packet);
        self->call = receive->call;
        tw_rank_fail(self, TWITE_ERROR_DATA,
                     "message truncated: rank %d sent %zu bytes, and there is room for %zu",
                     packet->source, packet->bytes, receive->bytes);
    }
    receive->packet = *packet;
    receive->matched = true;
    tw_exchange *own = &self->exchange;
    if (packet->kind == TW_PACKET_SWAP) {
        bool offers = receive == &own->receive && own->undecided && packet->bytes == receive->bytes;
        own->offers = own->offers || offers;
        answer_swap(rank_at(self, packet->source), offers);
    }
    advance_receive(self, receive);
    if (!receive->done) {
        receive->next = self->running;
        self->running = receive;
    }
}

static bool fits(const tw_transfer *receive, const tw_packet *packet) {
    return receive->context == packet->context &&
           (receive->peer == packet->source || receive->peer == TWITE_MPI_ANY_SOURCE) &&
           (receive->tag == packet->tag || receive->tag == TWITE_MPI_ANY_TAG);
}

void tw_start_receive(tw_rank *self, tw_transfer *receive) {
    receive->receives = true;
    if (receive->peer == TWITE_MPI_PROC_NULL) {
        receive->done = true;
        return;
    }
    tw_arrival *before = NULL;
    for (tw_arrival *each = self->unexpected.first; each; before = each, each = each->next) {
        if (fits(receive, &each->packet)) {
            tw_packet packet = tw_arrivals_remove(&self->unexpected, before);
            if (--self->unexpected_count == self->extra_room + CROWD / 2)
                self->crowded = false;
            match(self, receive, &packet);
            return;
        }
    }
    *(self->posted ? &self->last_posted->next : &self->posted) = receive;
    self->last_posted = receive;
}

static void arrive(tw_rank *self, const tw_packet *packet) {
    tw_transfer *before = NULL;
    for (tw_transfer *each = self->posted; each; before = each, each = each->next) {
        if (fits(each, packet)) {
            *(before ? &before->next : &self->posted) = each->next;
            if (self->last_posted == each)
                self->last_posted = before;
            match(self, each, packet);
            return;
        }
    }
    if (!tw_arrivals_append(&self->unexpected, packet)) {
        drop(packet);
        run_out_of_memory(self);
    }
    if (++self->unexpected_count == self->extra_room + CROWD)
        self->crowded = true;
}

static void swap_bytes(char *restrict a, char *restrict b, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        char kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

static void swap_half(tw_rank *self, tw_rank *peer) {
    const tw_transfer *ours = &self->exchange.send;
    size_t half = ours->bytes / 2 / TW_CACHE_LINE * TW_CACHE_LINE;
    size_t start = self < peer ? 0 : half;
    if (peer != self)
        swap_bytes(ours->data + start, peer->exchange.send.data + start,
                   self < peer ? half : ours->bytes - half);
    peer->exchange.swapped = true;
    tw_wake(peer);
}

/* Two ranks swap when each has matched the other's message. Only a message's receiver refuses it,
 * so neither can change its mind after that. Returns whether it has decided. */
static bool decide(tw_rank *self) {
    tw_exchange *own = &self->exchange;
    tw_rank *peer = rank_at(self, own->send.peer);
    bool declines =
        own->refused || (own->receive.matched && (!own->offers || peer->exchange.produced > 0));
    if (!declines && !(own->offers && own->offered))
        return false;
    own->undecided = false;
    own->swapping = !declines;
    if (own->swapping) {
        tw_transfer **link = &self->running;
        while (*link != &own->receive)
            link = &(*link)->next;
        *link = own->receive.next;
        swap_half(self, peer);
    } else if (own->offers) {
        answer_swap(peer, false);
    }
    return true;
}

static bool advance_exchange(tw_rank *self) {
    tw_exchange *own = &self->exchange;
    if (own->undecided)
        return decide(self);
    size_t bytes = own->send.bytes;
    if (own->swapping ? own->swapped : own->consumed == bytes) {
        if (own->swapping)
            own->receive.done = true;
        own->sending = self->blocked_by_own_send = false;
        own->send.done = true;
        return true;
    }
    size_t size = self->world->options.buffer_bytes;
    size_t start = own->produced;
    size_t end = tw_min(start + size / TW_BUFFER_SEGMENTS, bytes);
    if (own->swapping || start == end || end - own->consumed > size)
        return false;
    memcpy(self->buffer + start % size,
           own->rest ? own->rest + (start - own->rest_start) : own->send.data + start, end - start);
    own->produced = end;
    tw_wake(rank_at(self, own->send.peer));
    return true;
}

bool tw_make_progress(tw_rank *self) {
    tw_packet packet;
    bool progressed = tw_inbox_take(&self->inbox, &packet);
    if (progressed)
        arrive(self, &packet);
    if (self->exchange.sending)
        progressed |= advance_exchange(self);
    for (tw_transfer **link = &self->running; *link;) {
        progressed |= advance_receive(self, *link);
        if ((*link)->done)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    return progressed;
}

static void copy_unsent(tw_rank *self) {
    tw_exchange *own = &self->exchange;
    self->blocked_by_own_send = false;
    /* At a standstill, a swap that is not agreed never will be. */
    if (own->undecided) {
        own->refused = true;
        return;
    }
    own->rest_start = own->produced;
    own->rest = malloc(own->send.bytes - own->rest_start);
    if (!own->rest)
        run_out_of_memory(self);
    memcpy(own->rest, own->send.data + own->rest_start, own->send.bytes - own->rest_start);
}

/* The room doubles, so that a long flood meets few standstills. */
static void admit_held_back(tw_rank *self) {
    self->extra_room = 2 * self->unexpected_count;
    self->crowded = false;
    for (tw_arrival *each = self->unexpected.first; each; each = each->next) {
        tw_transfer *send = tw_held_back_send(&each->packet);
        if (!send)
            continue;
        void *copy = malloc(tw_max(send->bytes, 1));
        if (!copy)
            run_out_of_memory(self);
        if (send->bytes > 0)
            memcpy(copy, send->data, send->bytes);
        each->packet.kind = TW_PACKET_COPY;
        each->packet.pointer = copy;
        send->done = true;
        tw_wake(rank_at(self, each->packet.source));
    }
}

void tw_give_way(tw_rank *self) {
    if (self->blocked_by_own_send)
        copy_unsent(self);
    else
        admit_held_back(self);
}

void tw_start_exchange(tw_rank *self) {
    tw_exchange *own = &self->exchange;
    if (own->send.bytes <= TW_INLINE_BYTES || own->send.peer == TWITE_MPI_PROC_NULL) {
        tw_start_send(self, &own->send, false);
    } else {
        own->sending = true;
        own->undecided =
            own->send.peer == own->receive.peer && !self->world->options.always_segment;
        own->offers = own->swapping = false;
        /* The packet publishes them. */
        atomic_store_explicit(&own->produced, 0, memory_order_relaxed);
        atomic_store_explicit(&own->consumed, 0, memory_order_relaxed);
        atomic_store_explicit(&own->offered, false, memory_order_relaxed);
        atomic_store_explicit(&own->refused, false, memory_order_relaxed);
        atomic_store_explicit(&own->swapped, false, memory_order_relaxed);
        tw_packet packet =
            packet_for(self, &own->send, own->undecided ? TW_PACKET_SWAP : TW_PACKET_SEGMENTS);
        post(self, rank_at(self, own->send.peer), &packet);
    }
    tw_start_receive(self, &own->receive);
}

void tw_drop_messages(tw_rank *rank) {
    for (tw_packet packet; tw_inbox_take(&rank->inbox, &packet);)
        drop(&packet);
    while (rank->unexpected.first) {
        tw_packet packet = tw_arrivals_remove(&rank->unexpected, NULL);
        drop(&packet);
    }
    if (rank->exchange.receive.matched && !rank->exchange.receive.done)
        drop(&rank->exchange.receive.packet);
    free(rank->exchange.rest);
}
