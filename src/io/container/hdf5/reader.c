/* Reads FBH5, Twite's own and other programs'. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "io/container/hdf5/dataset.h"

/* False unless it is there, is one value, and can be had as `type`. */
static bool read_attribute(hid_t attribute, hid_t type, void *value) {
    hid_t space = H5Aget_space(attribute);
    bool is_read = H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, type, value) >= 0;
    H5Sclose(space);
    return is_read;
}

static double number_of(const tw_dataset *self, const char *name) {
    double value = 0;
    hid_t attribute = H5Aopen(self->data, name, H5P_DEFAULT);
    bool is_read = read_attribute(attribute, H5T_NATIVE_DOUBLE, &value);
    H5Aclose(attribute);
    return is_read && isfinite(value) ? value : (double)NAN;
}

static size_t count_of(const tw_dataset *self, const char *name) {
    double value = number_of(self, name);
    return value >= 0 && value < 0x1p31 ? (size_t)value : 0;
}

/* Its length may be fixed or not. */
static void read_text(const tw_dataset *self, const char *name, char text[TW_STORED_TEXT_BYTES]) {
    hid_t attribute = H5Aopen(self->data, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute);
    char *loose = NULL;
    if (H5Tis_variable_str(type) > 0) {
        if (read_attribute(attribute, type, (void *)&loose) && loose)
            snprintf(text, TW_STORED_TEXT_BYTES, "%s", loose);
        H5free_memory(loose);
    } else if (H5Tget_class(type) == H5T_STRING &&
               H5Tset_size(type, TW_STORED_TEXT_BYTES - 1) >= 0 &&
               H5Tset_strpad(type, H5T_STR_NULLTERM) >= 0) {
        read_attribute(attribute, type, text);
    }
    H5Tclose(type);
    H5Aclose(attribute);
}

static const char *check_storage(tw_dataset *self, tw_stored_spectra *found) {
    hid_t space = H5Dget_space(self->data);
    hid_t type = H5Dget_type(self->data);
    hid_t layout = H5Dget_create_plist(self->data);
    bool is_shaped = H5Sget_simple_extent_ndims(space) == 3 &&
                     H5Sget_simple_extent_dims(space, self->shape, NULL) == 3;
    /* H5Pall_filters_avail() would not look for plug-ins. */
    bool has_filters = true;
    for (int i = 0; i < H5Pget_nfilters(layout); i++)
        has_filters &= H5Zfilter_avail(H5Pget_filter2(layout, (unsigned)i, NULL, NULL, NULL, 0,
                                                      NULL, NULL)) > 0;
    found->has_bare_integers = H5Tget_class(type) == H5T_INTEGER;
    H5Pclose(layout);
    H5Tclose(type);
    H5Sclose(space);
    if (!is_shaped)
        return "it is HDF5, but has no dataset 'data' of (time, product, channel)";
    return has_filters ? NULL
                       : "libhdf5 lacks the plug-in for its compression; install Debian's "
                         "bitshuffle, or name its folder in HDF5_PLUGIN_PATH";
}

static const char *open_fbh5(const char *path, tw_stored_spectra *found, void **file) {
    hid_t access = -1;
    tw_dataset *self = *file = tw_dataset_create(&access);
    if (!self)
        return "out of memory";
    self->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    const char *failure = self->file < 0 ? tw_hdf5_cause() : NULL;
    H5Pclose(access);
    if (failure)
        return failure;
    self->data = H5Dopen2(self->file, "data", H5P_DEFAULT);
    if ((failure = check_storage(self, found)))
        return failure;
    found->spectra = self->shape[0];
    found->products = self->shape[1];
    found->channels = self->shape[2];
    found->fine_channels = count_of(self, "nfpc");
    found->telescope_id = count_of(self, "telescope_id");
    found->is_barycentric = count_of(self, "barycentric") || count_of(self, "pulsarcentric");
    found->first_megahertz = number_of(self, "fch1");
    found->step_megahertz = number_of(self, "foff");
    found->mjd = number_of(self, "tstart");
    found->time_step = number_of(self, "tsamp");
    found->ra_hours = number_of(self, "src_raj");
    found->dec_degrees = number_of(self, "src_dej");
    found->dm = number_of(self, "refdm");
    found->reference_megahertz = found->dm > 0 ? 0 : (double)NAN;
    read_text(self, "source_name", found->source);
    read_text(self, "rawdatafile", found->input);
    return NULL;
}

static const char *read_part(void *file, tw_stored_part part, float *values) {
    return tw_dataset_transfer(file, part, NULL, values);
}

static void close_fbh5(void *file) {
    tw_dataset_close(file);
}

TWITE_API const tw_reading_module twite_reading_module_1 = {open_fbh5, read_part, close_fbh5};
