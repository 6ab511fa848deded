#include "engine/plan.h"

#include <stdlib.h>

static bool join(char *parts[2], bool swapped, size_t number_size) {
    if ((uintptr_t)parts[!swapped] - (uintptr_t)parts[swapped] != number_size)
        return false;
    parts[0] = parts[swapped];
    return true;
}

bool tw_fftw_join_parts(const tw_fftw_problem *problem, tw_fftw_arrays *arrays) {
    size_t size = tw_fftw_number_size(problem);
    return (problem->type == TW_FFTW_R2C || join(arrays->input, problem->backward, size)) &&
           (problem->type == TW_FFTW_C2R || join(arrays->output, problem->backward, size));
}

_Noreturn void tw_fftw_die(const char *reason) {
    fprintf(stderr, "libtwite_fftw3: %s\n", reason);
    abort();
}
