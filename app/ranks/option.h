/* How many ranks a command runs on. */
#ifndef TW_APP_RANKS_OPTION_H
#define TW_APP_RANKS_OPTION_H

#include "app/cli/options.h"
#include "io/text/json.h"

tw_value_parser tw_parse_ranks; /* size_t, from 1 */

/* From the value of --ranks, or 0, to the ranks to run on, or 0 for none. */
twite_status tw_settle_ranks(size_t *ranks);

static inline json_object *tw_ranks_as_json(size_t ranks) {
    return ranks ? tw_json_count(ranks) : NULL;
}

#endif
