/* The parts of the conformance test. Every rank runs each check. */
#ifndef TEST_MPI_CHECKS_H
#define TEST_MPI_CHECKS_H

#include <mpi.h>
#include <stdbool.h>

enum { MOST_RANKS = 64 };

typedef struct world {
    int rank, size;
    int next, previous; /* In a ring. */
    int partner;        /* In pairs; MPI_PROC_NULL for the odd one out. */
} world;

typedef struct check {
    const char *name;
    void (*run)(const world *self);
} check;

#define CHECK(name)                                                                                \
    { #name, name }

/* Each ends with a NULL name. */
extern const check message_checks[], collective_checks[];

/* Aborts the job unless it holds. */
#define REQUIRE(holds) require_at(holds, __FILE__, __LINE__)
void require_at(bool holds, const char *file, int line);

#endif
