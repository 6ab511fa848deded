#include "measure/roofline/chain.h"

#include <float.h>
#include <math.h>

#include "kernels/check.h"

/* Each link changes a number by far more than the tolerance, so none can be left out unseen. */
static const double factor = -1.9375;

static double element(const void *numbers, bool doubles, size_t i) {
    return doubles ? ((const double *)numbers)[i] : ((const float *)numbers)[i];
}

static void *random_numbers(size_t count, bool doubles, double *copy) {
    void *numbers = guarded(count * (doubles ? sizeof(double) : sizeof(float)), 0);
    for (size_t i = 0; i < count; i++) {
        copy[i] = random_float();
        if (doubles)
            ((double *)numbers)[i] = copy[i];
        else
            ((float *)numbers)[i] = (float)copy[i];
    }
    return numbers;
}

static bool chains(const tw_chain_kernels *table, bool doubles, tw_chain_kind kind, bool in_place) {
    enum { MOST_BLOCKS = 3, MOST_NUMBERS = MOST_BLOCKS * 24 * 16 };
    size_t lanes = table->vector_bytes / (doubles ? sizeof(double) : sizeof(float));
    size_t block = lanes * table->vectors;
    tw_chain_span span = {.blocks = 1 + random_below(MOST_BLOCKS),
                          .links = 1 + random_below(9),
                          .passes = 1 + random_below(3),
                          .factor = factor};
    size_t count = span.blocks * block;
    size_t results = kind == TW_CHAIN_READ ? block : count;
    double wanted[MOST_NUMBERS] = {0};
    double others[MOST_NUMBERS] = {0};
    const double *source = in_place ? wanted : others;
    span.to = random_numbers(results, doubles, wanted);
    span.from = in_place ? span.to : random_numbers(count, doubles, others);
    for (size_t i = 0; i < span.passes * count; i++) {
        double x = source[i % count];
        if (kind == TW_CHAIN_READ || kind == TW_CHAIN_COMBINE)
            wanted[i % results] += factor * x;
        else if (kind == TW_CHAIN_MIXED && i % block / lanes >= table->vectors - table->adders)
            wanted[i % results] = x + (double)span.links * factor;
        else
            wanted[i % results] = x * pow(1 + factor, (double)span.links);
    }
    table->run[kind](&span);
    /* 27 steps at most, on numbers below 64. */
    double tolerance = 27 * 64 * (doubles ? DBL_EPSILON : FLT_EPSILON);
    bool passed = true;
    for (size_t i = 0; i < results; i++)
        passed = passed && fabs(element(span.to, doubles, i) - wanted[i]) <= tolerance;
    return passed;
}

void check_chain_kernels(tw_isa isa) {
    for (int doubles = 0; doubles < 2; doubles++) {
        const tw_chain_kernels *table = tw_chain_kernels_for(isa, doubles);
        for (int kind = 0; kind < TW_CHAIN_KINDS; kind++) {
            bool passed = true;
            for (size_t round = 0; round < 20; round++)
                passed &=
                    chains(table, doubles, (tw_chain_kind)kind, round % 2 && kind < TW_CHAIN_READ);
            report(passed, (any_kernel *)table->run[kind], "chain %d in %s", kind,
                   doubles ? "double" : "float");
        }
        report_coverage("chain", table->run, table + 1);
    }
}
