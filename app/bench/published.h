/* The figures of the four papers, beside those just measured. */
#ifndef TW_APP_BENCH_PUBLISHED_H
#define TW_APP_BENCH_PUBLISHED_H

#include "app/bench/job.h"
#include "app/report/table.h"

enum { TW_PAPERS = 4 };

/* Has the rows for which a kernel was run. Returns a remark on how the two sides differ. */
const char *tw_published_table(tw_table *table, const tw_bench_result *result, size_t paper);

/** The paper's authors and title. */
const char *tw_published_citation(size_t paper);

#endif
