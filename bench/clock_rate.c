/* Prints the core's highest clock in GHz, from chains of integer products. Each takes three cycles
 * on x86-64 CPUs since Nehalem and Zen. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>

#include "core/clock.h"

enum { PRODUCTS = 1 << 20, CYCLES_EACH = 3, ROUNDS = 300 };

int main(void) {
    double least = INFINITY;
    uint64_t x = 3;
    for (int round = 0; round < ROUNDS; round++) {
        double start = tw_clock();
        for (int i = 0; i < PRODUCTS; i++) {
            x *= x;
            __asm__ volatile("" : "+r"(x));
        }
        least = fmin(least, tw_clock() - start);
    }
    printf("%f\n", CYCLES_EACH * PRODUCTS / least / 1e9);
    return 0;
}
