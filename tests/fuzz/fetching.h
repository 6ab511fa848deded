#ifndef TEST_FUZZ_FETCHING_H
#define TEST_FUZZ_FETCHING_H

#include "io/read/reader.h"

/* Fetches the end of the stretch, into memory of just that size. */
twite_status fetch_end(tw_reader *reader, const tw_stretch *stretch);

#endif
