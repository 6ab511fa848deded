#include "app/radio/ranks/blocks.h"

/* Of a block's samples, and of its units. A shorter recording gets smaller blocks. */
enum { BLOCK_BYTES = 16 << 20, LEAST_ROUNDS = 4 };

/* An integration of so few units is kept whole, since its last unit may be much the shortest. */
enum { FEW_UNITS = 4 };

static uint64_t lesser(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t greater(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

uint64_t tw_unit_from(const tw_layout *layout, uint64_t step) {
    return step == 0 ? 0 : tw_layout_unit_of(layout, (step - 1) / layout->frame_steps) + 1;
}

size_t tw_block_units(const tw_layout *layout, tw_blocks_plan plan) {
    return (size_t)tw_unit_from(layout, plan.steps) + 2;
}

static uint64_t end_of_whole_units(const tw_layout *layout, uint64_t steps) {
    uint64_t frames = (steps - lesser(steps, tw_unit_overhang(layout))) / layout->frame_steps;
    return tw_unit_first_step(layout, tw_layout_unit_of(layout, frames));
}

tw_blocks_plan tw_plan_blocks(twite_spectrometer *const *spectrometers, size_t count,
                              uint64_t steps, size_t ranks) {
    uint64_t whole = steps;
    uint64_t wanted = UINT64_MAX;
    uint64_t least = 1;
    uint64_t period = 1;
    for (size_t i = 0; i < count; i++) {
        const tw_layout *layout = tw_spectrometer_layout(spectrometers[i]);
        uint64_t unit_steps = tw_unit_first_step(layout, 1);
        size_t threads = layout->options.threads;
        uint64_t units = BLOCK_BYTES / tw_spectrometer_unit_bytes(spectrometers[i]);
        whole = lesser(whole, end_of_whole_units(layout, steps));
        wanted =
            lesser(wanted, threads * lesser(BLOCK_BYTES / layout->step_bytes, units * unit_steps));
        least = greater(least, threads * unit_steps + tw_unit_overhang(layout));
        bool kept_whole = layout->integration_units <= FEW_UNITS;
        period = greater(period, kept_whole ? layout->integration_frames * layout->frame_steps
                                            : unit_steps);
    }
    uint64_t length = greater(lesser(wanted, whole / (LEAST_ROUNDS * ranks)), least);
    tw_blocks_plan plan = {.steps = (length + period - 1) / period * period};
    plan.count = whole / plan.steps;
    /* The leader cannot have two blocks in a row, which may share steps. */
    plan.count -= plan.count % ranks == 1;
    return plan;
}
