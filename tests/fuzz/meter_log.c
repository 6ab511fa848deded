/* Reads the input as a meter's log, with flags from its first byte, and integrates it. */
#include <math.h>
#include <stdlib.h>

#include "app/energy/integral.h"
#include "app/energy/log/reader.h"
#include "fuzzing.h"

enum { RATE = 1, NUMBERED = 2, VOLTS = 4, UNITS = 8, LIVE = 16, PIPED = 32, TRACED = 64 };

typedef struct trial {
    tw_log log;
    tw_integral integral;
} trial;

static void add_row(void *context, double seconds, double reading) {
    trial *self = context;
    tw_integral *integral = &self->integral;
    integral->is_counter = tw_log_counts_energy(&self->log);
    REQUIRE(isfinite(seconds) && isfinite(reading));
    REQUIRE(integral->latest.count == 0 || seconds >= integral->latest.time);
    REQUIRE(!integral->is_counter || reading >= integral->latest.last);
    tw_integral_add(integral, seconds, reading);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static tw_notes notes;
    if (size == 0)
        return 0;
    uint8_t flags = data[0];
    tw_log_hints hints = {.rate = flags & RATE ? 1000 : 0, .volts = flags & VOLTS ? 3.3 : 0};
    if (flags & (RATE | NUMBERED))
        hints.columns[TW_CURRENT] = flags & RATE ? "1" : "2";
    for (int quantity = 0; flags & UNITS && quantity < TW_QUANTITIES; quantity++)
        hints.units[quantity] = 1e-3;
    trial self = {.integral = {.run = {.from = -INFINITY, .to = INFINITY},
                               .trace = flags & TRACED ? calloc(1, sizeof(tw_power_trace)) : NULL}};
    tw_log *log = &self.log;
    twite_status status =
        tw_log_open(log, offer("input.csv", flags & PIPED, data + 1, size - 1), &hints);
    log->is_live = flags & LIVE;
    while (status == TWITE_OK && !tw_log_ended(log))
        status = tw_log_read_some(log, add_row, &self);
    notes.count = 0;
    if (status == TWITE_OK && tw_log_conclude(log, &notes) == TWITE_OK) {
        tw_integral_finish(&self.integral);
        REQUIRE(isfinite(self.integral.run.joules) && self.integral.run.seconds >= 0);
    }
    tw_log_close(log);
    free(self.integral.trace);
    return 0;
}
