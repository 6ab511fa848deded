/* The options and results that `twite roofline` and `twite bench` share. */
#ifndef TW_APP_BENCH_SURVEY_OPTIONS_H
#define TW_APP_BENCH_SURVEY_OPTIONS_H

#include "app/bench/survey.h"
#include "app/cli/console.h"
#include "app/cli/options.h"

/* Their target is a tw_survey_request. */
extern const tw_option tw_survey_options[];

tw_survey_request tw_default_survey(tw_console *console);

/* Prints what was measured on, the roofs, and the points beneath them. */
void tw_print_roofline(FILE *stream, const tw_survey *survey);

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
