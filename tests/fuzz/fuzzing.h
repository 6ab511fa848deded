/* What the fuzz targets share. They make their files in the working folder. */
#ifndef TEST_FUZZ_FUZZING_H
#define TEST_FUZZ_FUZZING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts, which the fuzzer reports, unless the condition holds. */
#define REQUIRE(condition) require_at(condition, #condition)
void require_at(bool holds, const char *condition);

/* Makes the bytes a file of this name, or else standard input. Returns the path to open. */
const char *offer(const char *name, bool piped, const void *data, size_t size);

#endif
