#include "io/run/context.h"

#include <stdlib.h>

tw_kept_result *tw_result_create(tw_run_context *run) {
    twite_result **longer =
        reallocarray(run->result_list, run->results + 1, sizeof(twite_result *));
    if (!longer) {
        tw_set_message("out of memory");
        return NULL;
    }
    run->result_list = longer;
    return tw_arena_array(run->arena, 1, sizeof(tw_kept_result));
}

void tw_ration_notes(tw_run_context *run, size_t first) {
    tw_notes *notes = run->notes;
    if (!run->naming.is_endless || run->status != TWITE_OK || first < TW_MOST_NOTES / 2 ||
        notes->count == first)
        return;
    notes->count = first;
    tw_note(notes, "further notes about single files are left out");
}
