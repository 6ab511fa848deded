#include "io/read/packet_times.h"

#include <stdlib.h>

/* More lone packets than this at one end are sparse data, not damage. */
enum { MOST_REJECTIONS = 16 };

static int compare_times(const void *first, const void *second) {
    const int64_t *a = first;
    const int64_t *b = second;
    return (*a > *b) - (*a < *b);
}

int64_t tw_median_time(int64_t *times, size_t count) {
    qsort(times, count, sizeof *times, compare_times);
    return times[(count - 1) / 2];
}

/* Packets this close confirm each other: one may be lost between them, or more if most are. */
static int64_t near_slots(const tw_timed_packet *sorted, size_t count) {
    for (int64_t usual = 1;; usual *= 2) {
        size_t steps = 0;
        size_t within = 0;
        for (size_t i = 1; i < count; i++) {
            int64_t step = sorted[i].slot - sorted[i - 1].slot;
            steps += step > 0;
            within += step > 0 && step <= usual;
        }
        if (2 * within >= steps)
            return 2 * usual;
    }
}

/* Returns how many of the sorted packets remain when the doubtful ones at the top are left out. */
static size_t believe_top(const tw_timed_packet *sorted, size_t count, int64_t near, int64_t far,
                          size_t *contradicted) {
    int64_t latest_rejected = INT64_MIN;
    for (size_t rejections = 0; rejections < MOST_REJECTIONS; rejections++) {
        size_t first = count - 1;
        int64_t position = sorted[first].position;
        for (; first > 0 && sorted[first].slot - sorted[first - 1].slot <= near; first--)
            position =
                sorted[first - 1].position > position ? sorted[first - 1].position : position;
        if (first == 0)
            break;
        size_t came_later = 0;
        for (size_t i = 0; i < first; i++)
            came_later += sorted[i].position > position;
        if (sorted[first].slot == sorted[count - 1].slot) {
            /* A lone slot is in turn if time goes on from it, even by another jump. */
            if (came_later == 0 && latest_rejected > position)
                break;
        } else if (sorted[first].slot - sorted[first - 1].slot >= far &&
                   came_later > count - first) {
            *contradicted += count - first;
        } else {
            break;
        }
        latest_rejected = position;
        count = first;
    }
    return count;
}

/* Makes the earliest packets the latest, both in time and in the order of their coming. */
static void mirror(tw_timed_packet *sorted, size_t count) {
    for (size_t i = 0; 2 * i < count; i++) {
        tw_timed_packet low = sorted[i];
        tw_timed_packet high = sorted[count - 1 - i];
        sorted[i] = (tw_timed_packet){-high.slot, -high.position};
        sorted[count - 1 - i] = (tw_timed_packet){-low.slot, -low.position};
    }
}

tw_believed_span tw_believe_times(tw_timed_packet *packets, size_t count, int64_t far) {
    _Static_assert(offsetof(tw_timed_packet, slot) == 0, "packets sort as their slots do");
    qsort(packets, count, sizeof *packets, compare_times);
    int64_t near = near_slots(packets, count);
    tw_believed_span span = {.first_position = INT64_MAX, .last_position = INT64_MIN};
    for (int end = 0; end < 2; end++) {
        count = believe_top(packets, count, near, far, &span.contradicted);
        mirror(packets, count);
    }
    span.first_slot = packets[0].slot;
    span.last_slot = packets[count - 1].slot;
    for (const tw_timed_packet *each = packets; each < packets + count; each++) {
        span.first_position =
            each->position < span.first_position ? each->position : span.first_position;
        span.last_position =
            each->position > span.last_position ? each->position : span.last_position;
    }
    return span;
}
