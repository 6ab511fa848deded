/* The kernels together, through the public calls: a length for each strategy. This also checks the
 * tiny kernels, which are whole transforms. */
#include "fft/kernels/residues.h"
#include "kernels/dft.h"

static void compare(dft_table kernels, error_sum *sum, size_t length, bool real, bool inverse) {
    size_t bins = real ? length / 2 + 1 : length;
    size_t signal_bytes = length * kernels->scalar_bytes * (real ? 1 : 2);
    size_t spectrum_bytes = bins * tw_dft_pair_bytes(kernels);
    char *given = random_pairs(kernels, length, AT_START);
    char *result = guarded(inverse ? signal_bytes : spectrum_bytes, 0);
    twite_fft_options options = {.size = sizeof options,
                                 .length = length,
                                 .real = real,
                                 .inverse = inverse,
                                 .precision = kernels->scalar_bytes == sizeof(float) ? TWITE_F32
                                                                                     : TWITE_F64};
    twite_fft_plan *plan = NULL;
    twite_fft_workspace *workspace = NULL;
    if (twite_fft_plan_create(&options, &plan) == TWITE_OK &&
        twite_fft_workspace_create(plan, 1, &workspace) == TWITE_OK)
        twite_fft_execute(plan, workspace, given, result);
    twite_fft_workspace_destroy(workspace);
    twite_fft_plan_destroy(plan);

    /* An inverse is right if the forward transform undoes it. */
    const char *signal = inverse ? result : given;
    double complex *expected = guarded(length * sizeof *expected, 0);
    for (size_t i = 0; i < length; i++)
        expected[i] = real ? scalar_at(kernels, signal, i) : pair_at(kernels, signal, i);
    reference_dft(expected, length);
    for (size_t k = 0; k < bins; k++) {
        double complex bin = pair_at(kernels, inverse ? given : result, k);
        add_error(sum, real && inverse && 2 * k % length == 0 ? creal(bin) : bin, expected[k]);
    }
}

static void check_length(dft_table kernels, size_t length, bool real, any_kernel *kernel) {
    error_sum sum = {0};
    compare(kernels, &sum, length, real, false);
    bool passed = close_enough(kernels, sum, length);
    sum = (error_sum){0};
    compare(kernels, &sum, length, real, true);
    report(passed && close_enough(kernels, sum, length), kernel, "%s transforms of %zu %s points",
           precision_of(kernels), length, real ? "real" : "complex");
}

/* Each kernel, through the shortest column that takes it. */
static void check_residues(dft_table kernels) {
    const tw_residue_kernels *table = kernels->residues;
    size_t split = kernels->lanes << (TW_RESIDUE_WHOLE_BITS + 1);
    for (size_t kind = 0; kind < TW_RESIDUE_KINDS; kind++) {
        bool real = kind == TW_RESIDUE_REAL;
        for (size_t bits = 0; bits <= TW_RESIDUE_WHOLE_BITS; bits++) {
            if (table->whole[bits][kind])
                check_length(kernels, kernels->lanes << (bits + real), real,
                             (any_kernel *)table->whole[bits][kind]);
        }
        check_length(kernels, split << real, real, (any_kernel *)table->entry[kind]);
        check_length(kernels, split << real, real, (any_kernel *)table->finish[kind]);
    }
    for (size_t bits = 0; bits <= TW_RESIDUE_BLOCK_BITS; bits++) {
        if (table->block[bits])
            check_length(kernels, TW_RESIDUES * kernels->lanes << bits, false,
                         (any_kernel *)table->block[bits]);
    }
    check_length(kernels, 2 * split, true, (any_kernel *)table->untangle);
    report_coverage("residue", table->whole, &table->untangle);
}

void check_dft_plans(dft_table kernels) {
    static const size_t others[] = {1, 3, 13, 30, 67, 121, 192, 315, 360, 1155, 2187};
    if (kernels->residues)
        check_residues(kernels);
    for (unsigned real = 0; real < 2; real++) {
        for (size_t bits = 0; bits <= 16; bits++)
            check_length(kernels, (size_t)1 << (bits + real), real,
                         bits <= TW_DFT_MAX_TINY_BITS ? (any_kernel *)kernels->tiny[bits][real]
                                                      : NULL);
        for (size_t i = 0; i < TW_COUNT(others); i++)
            check_length(kernels, others[i], real, NULL);
    }
}
