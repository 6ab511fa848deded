/* An FBH5 file's dataset "data", of (time, product, channel), for writing and for reading. */
#ifndef TW_IO_CONTAINER_HDF5_DATASET_H
#define TW_IO_CONTAINER_HDF5_DATASET_H

#include <hdf5.h>
#include <stdbool.h>

#include "io/container/reading.h"

typedef struct tw_dataset {
    hid_t file, data; /* Negative if they are not open. */
    hsize_t shape[3];
} tw_dataset;

/* Also gives the list by which to open its file, which the caller closes. NULL without memory. */
tw_dataset *tw_dataset_create(hid_t *access);

/* One of the two arrays is NULL. Returns NULL, or the cause of a failure. */
const char *tw_dataset_transfer(const tw_dataset *self, tw_stored_part part, const float *written,
                                float *read);

/* Takes NULL, and frees it. Returns likewise. */
const char *tw_dataset_close(void *dataset);

/* Of the call that has just failed. The text lasts until the thread's next call. */
const char *tw_hdf5_cause(void);

#endif
