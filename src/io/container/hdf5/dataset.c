#include "io/container/hdf5/dataset.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* It holds a row of the chunks that the usual writers make. */
enum { CACHE_BYTES = 24 << 20, CACHE_SLOTS = 12421 };

static _Thread_local char cause[160];

/* The innermost error comes first. A system call's has much that no user needs before its words. */
static herr_t keep_first(unsigned place, const H5E_error2_t *error, void *context) {
    (void)context;
    static const char mark[] = "error message = '";
    const char *words = error->desc ? strstr(error->desc, mark) : NULL;
    if (place == 0 && words)
        snprintf(cause, sizeof cause, "%.*s", (int)strcspn(words + strlen(mark), "'"),
                 words + strlen(mark));
    else if (place == 0 && error->desc)
        snprintf(cause, sizeof cause, "%s", error->desc);
    return 0;
}

const char *tw_hdf5_cause(void) {
    snprintf(cause, sizeof cause, "libhdf5 has failed");
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, NULL);
    return cause;
}

/* The library would print its errors, on each thread that has not said otherwise. */
static void keep_quiet(void) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

tw_dataset *tw_dataset_create(hid_t *access) {
    /* Its handler crashes on a file that a full disk has kept from closing. */
    H5dont_atexit();
    keep_quiet();
    tw_dataset *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (tw_dataset){.file = -1, .data = -1};
    *access = H5Pcreate(H5P_FILE_ACCESS);
    /* Twite holds the lock on a file that it writes, and that may be read meanwhile. */
    H5Pset_file_locking(*access, false, true);
    H5Pset_cache(*access, 0, CACHE_SLOTS, CACHE_BYTES, 1);
    return self;
}

const char *tw_dataset_transfer(const tw_dataset *self, tw_stored_part part, const float *written,
                                float *read) {
    keep_quiet();
    const hsize_t first[] = {part.first, 0, part.first_channel};
    const hsize_t counts[] = {part.count, self->shape[1], part.channels};
    if (written && H5Dset_extent(self->data, self->shape) < 0)
        return tw_hdf5_cause();
    hid_t stored = H5Dget_space(self->data);
    hid_t given = H5Screate_simple(3, counts, NULL);
    bool has_failed =
        H5Sselect_hyperslab(stored, H5S_SELECT_SET, first, NULL, counts, NULL) < 0 ||
        (written ? H5Dwrite(self->data, H5T_NATIVE_FLOAT, given, stored, H5P_DEFAULT, written)
                 : H5Dread(self->data, H5T_NATIVE_FLOAT, given, stored, H5P_DEFAULT, read)) < 0 ||
        (written && H5Fflush(self->file, H5F_SCOPE_LOCAL) < 0);
    const char *failure = has_failed ? tw_hdf5_cause() : NULL;
    H5Sclose(stored);
    H5Sclose(given);
    return failure;
}

const char *tw_dataset_close(void *dataset) {
    tw_dataset *self = dataset;
    keep_quiet();
    const char *failure =
        self && self->data >= 0 && H5Dclose(self->data) < 0 ? tw_hdf5_cause() : NULL;
    if (self && self->file >= 0 && H5Fclose(self->file) < 0)
        failure = tw_hdf5_cause();
    free(self);
    return failure;
}
