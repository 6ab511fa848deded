#include "unpack/separate.h"

#include <string.h>

#include "core/integer.h"
#include "kernels/check.h"

/* `spare` samples of each step are not taken. */
static bool separates(tw_separate_fn *kernel, size_t size, size_t inputs, size_t spare) {
    size_t count = 1 + random_below(random_below(3) ? 40 : 600);
    size_t inner = inputs % 2 ? inputs : inputs / 2;
    size_t bytes = (count * (inputs + spare) - spare) * size;
    char *steps = guarded(bytes, inputs % 3 ? 0 : AT_START);
    fill_random(steps, bytes, TWITE_SAMPLE_U8);
    /* The inner inputs lie furthest apart, and a byte between planes must stay 0. */
    size_t pitch = count * size + 1;
    char *planes = guarded(inputs * pitch - 1, 0);
    kernel(&(tw_separation){steps, count, (inputs + spare) * size, inputs, planes, inner,
                            inputs / inner * pitch, pitch});
    bool passed = true;
    for (size_t input = 0; input < inputs; input++) {
        const char *plane = planes + (input % inner * (inputs / inner) + input / inner) * pitch;
        for (size_t step = 0; step < count; step++)
            passed = passed && memcmp(plane + step * size,
                                      steps + (step * (inputs + spare) + input) * size, size) == 0;
        passed = passed && (plane == planes || plane[-1] == 0);
    }
    return passed;
}

void check_separate_kernels(tw_isa isa) {
    const tw_separate_kernels *kernels = tw_separate_kernels_for(isa);
    for (size_t i = 0; i < TW_COUNT(kernels->separate); i++) {
        bool passed = true;
        for (size_t inputs = 1; inputs <= 35; inputs++) {
            for (size_t round = 0; round < 6; round++)
                passed &= separates(kernels->separate[i], (size_t)1 << i, inputs, round / 4);
        }
        report(passed, (any_kernel *)kernels->separate[i], "separation of %d-byte samples", 1 << i);
    }
    report_coverage("separation", kernels, kernels + 1);
}
