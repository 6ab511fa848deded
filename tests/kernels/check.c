#include "kernels/check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/integer.h"

enum { MOST_KERNELS = 1024, MOST_MAPPINGS = 4096 };

static any_kernel *checked[MOST_KERNELS];
static size_t checked_count, reports, failures;

static struct {
    void *start;
    size_t bytes;
} mappings[MOST_MAPPINGS];
static size_t mapping_count;

void *guarded(size_t bytes, size_t slack) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t usable = tw_round_up(bytes + (slack == AT_START ? 0 : slack) + 1, page);
    char *start = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mapping_count == MOST_MAPPINGS ||
        mprotect(start + page, usable, PROT_READ | PROT_WRITE) != 0)
        abort();
    mappings[mapping_count].start = start;
    mappings[mapping_count++].bytes = usable + 2 * page;
    return slack == AT_START ? start + page : start + page + usable - slack - bytes;
}

float *random_floats(size_t count) {
    float *floats = guarded(count * sizeof(float), 0);
    for (size_t i = 0; i < count; i++)
        floats[i] = random_float();
    return floats;
}

float *copy_of(const float *floats, size_t count) {
    return memcpy(guarded(count * sizeof(float), AT_START), floats, count * sizeof(float));
}

void reference_butterfly(const tw_scrambled_kernels *kernels, double complex *outputs,
                         const float *first, size_t leg, size_t radix, size_t lane,
                         const float *twiddles, bool per_lane) {
    for (size_t j = 0; j < radix; j++) {
        outputs[j] = lane_of(kernels, first + j * leg, lane);
        if (twiddles && j > 0 && per_lane)
            outputs[j] *= lane_of(kernels, twiddles + (j - 1) * 2 * kernels->lanes, lane);
        else if (twiddles && j > 0)
            outputs[j] *=
                (double)twiddles[2 * j - 2] + (double)twiddles[2 * j - 1] * (double complex)I;
    }
    reference_dft(outputs, radix);
}

void swap_quarters(const tw_scrambled_kernels *kernels, float *runs, size_t count) {
    for (size_t run = 0; run < count && kernels->lanes == 8; run++) {
        float *first = runs + tw_fft_offset(kernels, 8 * run);
        for (size_t i = 0; i < 32; i++) {
            float *upper = first + i / 4 * 8 + 4 + i % 4;
            float *lower = upper - 4 + 64;
            float held = *upper;
            *upper = *lower;
            *lower = held;
        }
    }
}

void report(bool passed, any_kernel *kernel, const char *format, ...) {
    char name[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    printf("%s %zu - %s\n", passed ? "ok" : "not ok", ++reports, name);
    fflush(stdout);
    failures += !passed;
    if (kernel && checked_count < MOST_KERNELS)
        checked[checked_count++] = kernel;
    for (; mapping_count > 0; mapping_count--)
        munmap(mappings[mapping_count - 1].start, mappings[mapping_count - 1].bytes);
}

void report_coverage(const char *table, const void *first, const void *end) {
    size_t unchecked = 0;
    for (const char *slot = first; slot < (const char *)end; slot += sizeof(any_kernel *)) {
        any_kernel *kernel = NULL;
        memcpy(&kernel, slot, sizeof kernel);
        bool found = !kernel;
        for (size_t i = 0; i < checked_count; i++)
            found = found || kernel == checked[i];
        unchecked += !found;
    }
    report(unchecked == 0, NULL, "%zu entries of the %s table have no check", unchecked, table);
}

int main(void) {
    tw_isa isa = TW_ISA_GENERIC;
    const char *wanted = getenv("TWITE_ISA");
    if (tw_isa_select(&isa) != TWITE_OK) {
        report(false, NULL, "%s", twite_error_message());
    } else if (wanted && *wanted && strcmp(wanted, tw_isa_name(isa)) != 0) {
        report(true, NULL, "kernels # SKIP this CPU has no %s", wanted);
    } else {
        seed_random(1);
        check_chain_kernels(isa);
        check_convert_kernels(isa);
        check_dedisperse_kernels(isa);
        check_dft_kernels(isa);
        check_expand_kernels(isa);
        check_fixed_links(isa);
        check_image_kernels(isa);
        check_q15_kernels();
        check_scrambled_kernels(isa);
        check_spectrometer_kernels(isa);
        check_filter_kernels(isa);
        check_separate_kernels(isa);
        check_power_plans(isa);
        check_store_kernels(isa);
    }
    printf("1..%zu\n", reports);
    return failures > 0;
}
