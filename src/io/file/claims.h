/* The files that a job reads or writes, so that no output of it replaces one of them. */
#ifndef TW_IO_FILE_CLAIMS_H
#define TW_IO_FILE_CLAIMS_H

#include <stdbool.h>
#include <sys/stat.h>

#include "twite/core.h"

typedef struct tw_claim {
    dev_t device;
    ino_t inode;
    bool output;
} tw_claim;

/* All zeros is an empty set. */
typedef struct tw_claims {
    void *tree; /* Of tsearch(), since a job may write many thousands of files. */
} tw_claims;

twite_status tw_claims_add(tw_claims *claims, const struct stat *file, bool output);

/* NULL if the file is free. */
tw_claim *tw_claims_find(const tw_claims *claims, const struct stat *file);

/* For a file that has been removed, whose inode may be used again. */
void tw_claims_remove(tw_claims *claims, const struct stat *file);

void tw_claims_free(tw_claims *claims);

#endif
