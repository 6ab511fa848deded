/* FBH5, as rawspec writes it and blimpy reads it. */
#include "io/container/hdf5.h"
#include "io/container/hdf5/dataset.h"

static bool put_values(hid_t owner, const char *name, hid_t type, hsize_t count,
                       const void *values) {
    hid_t space = count > 1 ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool is_written = H5Awrite(attribute, type, values) >= 0;
    H5Aclose(attribute);
    H5Sclose(space);
    return is_written;
}

static bool put_texts(hid_t owner, const char *name, hsize_t count, const char *const *texts) {
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    bool is_written = put_values(owner, name, type, count, (const void *)texts);
    H5Tclose(type);
    return is_written;
}

static bool put_attribute(hid_t owner, const tw_hdf5_attribute *own) {
    if (own->text)
        return put_texts(owner, own->name, 1, &own->text);
    return own->is_integer
               ? put_values(owner, own->name, H5T_NATIVE_INT, 1, &(int){(int)own->number})
               : put_values(owner, own->name, H5T_NATIVE_DOUBLE, 1, &own->number);
}

static hid_t create_data(const tw_dataset *self, const tw_fbh5_header *header) {
    hid_t space = H5Screate_simple(3, self->shape,
                                   (hsize_t[]){H5S_UNLIMITED, self->shape[1], self->shape[2]});
    hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(layout, 3, (hsize_t[]){header->chunk_spectra, 1, header->chunk_channels});
    H5Pset_obj_track_times(layout, false); /* The same run then gives the same bytes. */
    /* Each value is written once, so it goes straight to the file: no chunk is filled or cached. */
    H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER);
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, 0, 0, 1);
    hid_t data = H5Dcreate2(self->file, "data", H5T_IEEE_F32LE, space, H5P_DEFAULT, layout, access);
    H5Pclose(access);
    H5Pclose(layout);
    H5Sclose(space);
    return data;
}

static const char *create(const char *path, const tw_fbh5_header *header, void **file) {
    hid_t access = -1;
    tw_dataset *self = *file = tw_dataset_create(&access);
    if (!self)
        return "out of memory";
    self->shape[1] = header->products;
    self->shape[2] = header->channels;
    self->file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    const char *failure = self->file < 0 ? tw_hdf5_cause() : NULL;
    H5Pclose(access);
    if (failure)
        return failure;
    self->data = create_data(self, header);
    bool is_written = put_texts(self->file, "CLASS", 1, (const char *[]){"FILTERBANK"}) &&
                      put_texts(self->file, "VERSION", 1, (const char *[]){"1.0"}) &&
                      put_texts(self->data, "DIMENSION_LABELS", 3,
                                (const char *[]){"time", "feed_id", "frequency"});
    for (size_t i = 0; i < header->attribute_count; i++)
        is_written = is_written && put_attribute(self->data, &header->attributes[i]);
    return is_written ? NULL : tw_hdf5_cause();
}

static const char *append(void *file, const float *values, size_t spectra) {
    tw_dataset *self = file;
    tw_stored_part part = {self->shape[0], spectra, 0, (size_t)self->shape[2]};
    self->shape[0] += spectra;
    return tw_dataset_transfer(self, part, values, NULL);
}

TWITE_API const tw_hdf5_module twite_hdf5_module_1 = {create, append, tw_dataset_close};
