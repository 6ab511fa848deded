#include "radio/power/fixed/chain.h"

#include "core/error.h"
#include "core/integer.h"

static twite_status add_rest(tw_fixed_chain *chain, tw_arena *arena, tw_isa isa,
                             tw_q15_problem problem, twite_window window, tw_bin_places to) {
    size_t bins = problem.length >> problem.real;
    uint32_t *own = chain->link_count ? tw_arena_array(arena, bins, sizeof *own) : to.places;
    if (!own)
        return TWITE_ERROR_MEMORY;
    TW_TRY(tw_fixed_power_init(&chain->rest, arena, isa, problem, window, own));
    for (size_t bin = 0; bin < bins && chain->link_count; bin++)
        to.places[bin * to.step] = (uint32_t)to.first + own[bin];
    chain->has_rest = true;
    chain->sums_size += chain->rest.sums_size;
    chain->scratch_bytes = tw_max(chain->scratch_bytes, chain->rest.scratch_bytes);
    return TWITE_OK;
}

twite_status tw_fixed_chain_init(tw_fixed_chain *chain, tw_arena *arena, tw_isa isa,
                                 const tw_frame_shape *shape, uint32_t *places) {
    bool filtered = shape->taps > 1;
    twite_window window = filtered ? TWITE_WINDOW_RECT : shape->window;
    tw_q15_problem problem = {tw_block_steps(shape), shape->real, false,
                              filtered ? TWITE_SAMPLE_I16 : shape->type};
    bool has_links = problem.type != TWITE_SAMPLE_I16 && window == TWITE_WINDOW_RECT;
    tw_bin_places to = {.step = 1};
    to.places = places;
    *chain = (tw_fixed_chain){0};
    while (has_links && tw_fixed_link_takes(problem)) {
        tw_fixed_link *link = &chain->links[chain->link_count++];
        TW_TRY(tw_fixed_link_init(link, arena, isa, problem, to));
        to.first = chain->sums_size += link->sums_size;
        to.step *= TW_FIXED_GROUPS;
        chain->scratch_bytes = tw_max(chain->scratch_bytes, link->scratch_bytes);
        problem.length = problem.real ? problem.length / TW_FIXED_GROUPS : 0;
        problem.type = TWITE_SAMPLE_I16;
    }
    if (problem.length > 0)
        TW_TRY(add_rest(chain, arena, isa, problem, window, to));
    /* The transforms take turns at the start of the scratch, and the folded frames follow. */
    for (size_t i = 0; i < chain->link_count && shape->real; i++) {
        chain->folded_offsets[i] = chain->scratch_bytes;
        chain->scratch_bytes += chain->links[i].problem.length / TW_FIXED_GROUPS * sizeof(int16_t);
    }
    return TWITE_OK;
}

/* A folded frame keeps all of the samples' offset, but less and less of their noise, which would
 * be lost beside it. So the offset is taken out, and bin 0 comes from the exact sum. */
static void add_last_folded(const tw_fixed_power *rest, int16_t *folded, float gain, float *sums,
                            char *scratch) {
    size_t count = rest->transform.problem.length;
    int16_t least = INT16_MAX;
    int16_t most = INT16_MIN;
    int total = 0;
    for (size_t i = 0; i < count; i++) {
        least = (int16_t)(folded[i] < least ? folded[i] : least);
        most = (int16_t)(folded[i] > most ? folded[i] : most);
        total += folded[i];
    }
    for (size_t i = 0; i < count; i++)
        folded[i] = (int16_t)(folded[i] - (least + most) / 2);
    float bin = (float)total / gain;
    float first = sums[0] + bin * bin;
    tw_fixed_power_add_in_order(rest, (const char *)folded, gain, sums, scratch);
    sums[0] = first;
}

void tw_fixed_chain_add(const tw_fixed_chain *chain, const tw_fixed_frame *frame, float *sums,
                        char *scratch) {
    if (chain->link_count == 0) {
        tw_fixed_power_add(&chain->rest, frame, sums, scratch);
        return;
    }
    tw_fixed_link_frame own = {frame->blocks->first, 1, .upcoming = frame->upcoming};
    for (size_t i = 0; i < chain->link_count; i++) {
        own.folded = (int16_t *)(void *)(scratch + chain->folded_offsets[i]);
        own.gain = tw_fixed_link_add(&chain->links[i], &own, sums, scratch);
        own.samples = (const char *)own.folded;
        own.upcoming = 0;
        sums += chain->links[i].sums_size;
    }
    if (chain->has_rest)
        add_last_folded(&chain->rest, own.folded, own.gain, sums, scratch);
}
