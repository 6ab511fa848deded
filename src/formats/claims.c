#include "formats/claims.h"

#include <stdlib.h>

#include "core/error.h"

const tw_claim *tw_claims_find(const tw_claims *claims, const struct stat *file) {
    for (size_t i = 0; i < claims->count; i++) {
        if (claims->list[i].device == file->st_dev && claims->list[i].inode == file->st_ino)
            return &claims->list[i];
    }
    return NULL;
}

twite_status tw_claims_add(tw_claims *claims, const struct stat *file, bool output) {
    if (tw_claims_find(claims, file))
        return TWITE_OK;
    tw_claim *longer = reallocarray(claims->list, claims->count + 1, sizeof *longer);
    if (!longer)
        return TW_OUT_OF_MEMORY();
    longer[claims->count++] = (tw_claim){file->st_dev, file->st_ino, output};
    claims->list = longer;
    return TWITE_OK;
}

void tw_claims_remove(tw_claims *claims, const struct stat *file) {
    const tw_claim *claim = tw_claims_find(claims, file);
    if (claim)
        claims->list[claim - claims->list] = claims->list[--claims->count];
}

void tw_claims_free(tw_claims *claims) {
    free(claims->list);
    *claims = (tw_claims){0};
}
