/* Results as tables, which the terminal and the HTML report share. A table that does not apply gets
 * only its header. */
#ifndef TW_APP_BENCH_TABLES_H
#define TW_APP_BENCH_TABLES_H

#include "app/bench/job.h"
#include "app/report/table.h"

typedef void tw_survey_table_fn(tw_table *table, const tw_survey *survey);

extern tw_survey_table_fn *const tw_survey_tables[]; /* Ends with NULL. */

typedef void tw_area_table_fn(tw_table *table, const tw_bench_result *result, tw_area area);

extern tw_area_table_fn *const tw_area_tables[]; /* Ends with NULL. */

/* As "Mpixel/s". */
const char *tw_area_unit(tw_area area);

/* What was measured on, and with which meter. Each is one line, and the second may be empty. */
typedef struct tw_survey_heading {
    char machine[384], meter[512];
} tw_survey_heading;

tw_survey_heading tw_heading_of(const tw_survey *survey);

#endif
