/* Values that several commands take. */
#ifndef TW_APP_CLI_VALUES_H
#define TW_APP_CLI_VALUES_H

#include "app/cli/options.h"

tw_value_parser tw_parse_bits;       /* size_t, 8 or 32 */
tw_value_parser tw_parse_power_bits; /* size_t: 2, 4, 8, 16 or 32 */
tw_value_parser tw_parse_band;       /* double[2], in Hz */
tw_value_parser tw_parse_dm;         /* double */
tw_value_parser tw_parse_gain;       /* double */
tw_value_parser tw_parse_threads;    /* size_t, from 1 */

#endif
