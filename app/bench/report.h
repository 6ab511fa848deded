/* The results of a benchmark as one HTML file, which needs no other. */
#ifndef TW_APP_BENCH_REPORT_H
#define TW_APP_BENCH_REPORT_H

#include "app/bench/job.h"

/* Commits the file. */
twite_status tw_write_bench_report(const tw_bench_result *result, const tw_notes *notes,
                                   tw_output_file *file);

#endif
