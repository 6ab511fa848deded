#include "io/file/claims.h"

#include <search.h>
#include <stdlib.h>

#include "core/error.h"

static int compare(const void *first, const void *second) {
    const tw_claim *a = first;
    const tw_claim *b = second;
    return a->device != b->device ? (a->device > b->device) - (a->device < b->device)
                                  : (a->inode > b->inode) - (a->inode < b->inode);
}

tw_claim *tw_claims_find(const tw_claims *claims, const struct stat *file) {
    tw_claim **node = (tw_claim **)tfind(&(tw_claim){file->st_dev, .inode = file->st_ino},
                                         &claims->tree, compare);
    return node ? *node : NULL;
}

twite_status tw_claims_add(tw_claims *claims, const struct stat *file, bool output) {
    if (tw_claims_find(claims, file))
        return TWITE_OK;
    tw_claim *claim = malloc(sizeof *claim);
    if (claim)
        *claim = (tw_claim){file->st_dev, file->st_ino, output};
    if (claim && tsearch(claim, &claims->tree, compare))
        return TWITE_OK;
    free(claim);
    return TW_OUT_OF_MEMORY();
}

void tw_claims_remove(tw_claims *claims, const struct stat *file) {
    tw_claim *claim = tw_claims_find(claims, file);
    if (claim)
        tdelete(claim, &claims->tree, compare);
    free(claim);
}

void tw_claims_free(tw_claims *claims) {
    tdestroy(claims->tree, free);
    *claims = (tw_claims){0};
}
