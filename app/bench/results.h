/* Results as tables, which the terminal and the HTML report share, and as JSON. A table that does
 * not apply gets only its header. */
#ifndef TW_APP_BENCH_RESULTS_H
#define TW_APP_BENCH_RESULTS_H

#include "app/bench/job.h"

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

/* Prints what was measured on, the roofs, and the points beneath them. */
void tw_print_roofline(FILE *stream, const tw_survey *survey);

/* Writes one HTML file, which needs no other, to the survey's output, and commits that. */
twite_status tw_write_bench_report(tw_bench_result *result);

/* Prints nothing unless the machine was busy. */
void tw_print_load(FILE *stream, const tw_load *load);

/* Adds `busy` and `other_cpus` to an object, and returns it. */
json_object *tw_with_load(json_object *object, const tw_load *load);

/* The machine and its roofs. */
json_object *tw_roofs_as_json(const tw_survey *survey);

json_object *tw_place_as_json(const twite_roofline_place *place);

/* In microseconds. */
json_object *tw_latency_as_json(const tw_latency *latency);

#endif
