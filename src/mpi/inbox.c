#include "mpi/inbox.h"

#include <sched.h>
#include <stdlib.h>

bool tw_arrivals_append(tw_arrivals *list, const tw_packet *packet) {
    tw_arrival *arrival = malloc(sizeof *arrival);
    if (!arrival)
        return false;
    *arrival = (tw_arrival){*packet, NULL};
    *(list->first ? &list->last->next : &list->first) = arrival;
    list->last = arrival;
    return true;
}

tw_packet tw_arrivals_remove(tw_arrivals *list, tw_arrival *before) {
    tw_arrival **link = before ? &before->next : &list->first;
    tw_arrival *arrival = *link;
    tw_packet packet = arrival->packet;
    *link = arrival->next;
    if (list->last == arrival)
        list->last = before;
    free(arrival);
    return packet;
}

static void lock(tw_inbox *inbox) {
    while (atomic_exchange_explicit(&inbox->locked, true, memory_order_acquire))
        sched_yield();
}

static void unlock(tw_inbox *inbox) {
    atomic_store_explicit(&inbox->locked, false, memory_order_release);
}

/* NULL if the next cell is not written yet. Only the holder of the lock may read through it. */
static const tw_packet *next_cell(tw_inbox *inbox) {
    uint64_t ticket = atomic_load_explicit(&inbox->taken, memory_order_relaxed);
    size_t cell = ticket % TW_INBOX_CELLS;
    return inbox->cells[cell].mark == ticket + 1 ? &inbox->cells[cell].packet : NULL;
}

static void free_cell(tw_inbox *inbox) {
    uint64_t ticket = atomic_load_explicit(&inbox->taken, memory_order_relaxed);
    atomic_store_explicit(&inbox->taken, ticket + 1, memory_order_release);
}

static bool spill(tw_inbox *inbox) {
    bool kept = true;
    lock(inbox);
    for (const tw_packet *next = next_cell(inbox); next && kept; next = next_cell(inbox)) {
        kept = tw_arrivals_append(&inbox->spilled, next);
        if (kept)
            free_cell(inbox);
    }
    inbox->has_spilled = inbox->spilled.first != NULL;
    unlock(inbox);
    return kept;
}

bool tw_inbox_put(tw_inbox *inbox, const tw_packet *packet, const atomic_bool *abandoned) {
    uint64_t ticket = atomic_fetch_add_explicit(&inbox->tickets, 1, memory_order_relaxed);
    /* The receiver's own line is read only when the last look at it does not suffice. */
    for (size_t looks = 0; ticket - inbox->taken_seen >= TW_INBOX_CELLS; looks++) {
        if (looks > 1)
            sched_yield();
        if (looks > 0 && (*abandoned || !spill(inbox)))
            return false;
        inbox->taken_seen = inbox->taken;
    }
    size_t cell = ticket % TW_INBOX_CELLS;
    inbox->cells[cell].packet = *packet;
    inbox->cells[cell].mark = ticket + 1;
    return true;
}

bool tw_inbox_take(tw_inbox *inbox, tw_packet *packet) {
    if (!next_cell(inbox) && !inbox->has_spilled)
        return false;
    lock(inbox);
    const tw_packet *next = next_cell(inbox);
    bool found = next || inbox->spilled.first;
    if (inbox->spilled.first) {
        *packet = tw_arrivals_remove(&inbox->spilled, NULL);
        inbox->has_spilled = inbox->spilled.first != NULL;
    } else if (next) {
        *packet = *next;
        free_cell(inbox);
    }
    unlock(inbox);
    return found;
}
