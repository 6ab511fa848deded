#include "image/plan.h"

void *tw_plan_array(tw_image_plan *plan, size_t count, size_t element_size) {
    plan->shared_bytes =
        tw_saturating_sum(plan->shared_bytes, tw_saturating_product(count, element_size));
    return tw_arena_array(&plan->arena, count, element_size);
}

size_t tw_plan_reserve(tw_image_plan *plan, size_t bytes) {
    size_t offset = plan->thread_bytes;
    size_t lines = tw_divide_up(bytes, TW_CACHE_LINE);
    plan->thread_bytes = tw_saturating_sum(offset, tw_saturating_product(lines, TW_CACHE_LINE));
    return offset;
}

void tw_plan_stage(tw_image_plan *plan, tw_stage *stage, twite_pixel_type type) {
    tw_chain *chain = &plan->chains[plan->chain_count - 1];
    stage->size = plan->size;
    stage->previous = chain->last;
    stage->taken_offset = tw_plan_reserve(plan, sizeof(size_t));
    stage->state_offset = tw_plan_reserve(plan, stage->state_bytes);
    if (stage->previous && !stage->room)
        stage->input_offset =
            tw_plan_reserve(plan, tw_padded_width(plan->size) * stage->previous->pixel_bytes);
    chain->last = stage;
    chain->reach += stage->reach;
    chain->halo += tw_max(stage->reach, stage->reach_across);
    plan->type = type;
}

void tw_plan_barrier(tw_image_plan *plan, tw_barrier *barrier, tw_stage *reader,
                     twite_pixel_type type) {
    plan->chains[plan->chain_count - 1].barrier = barrier;
    plan->type = type;
    if (reader) {
        plan->chain_count++;
        tw_plan_stage(plan, reader, type);
    }
}

void tw_plan_free(tw_image_plan *plan) {
    for (size_t i = 0; i < plan->chain_count; i++) {
        tw_barrier *barrier = plan->chains[i].barrier;
        if (barrier && barrier->release)
            barrier->release(barrier);
    }
    tw_arena_free(&plan->arena);
}
