#include "module.h"

#include <stdlib.h>
#include <string.h>

#include "twite/spectrometer.h"

static const char capsule_name[] = "twite.spectrometer";

/* The caller's lock keeps it to one thread. */
typedef struct collector {
    twite_spectrometer *spectrometer;
    size_t streams, step_bytes;
    /* During a call: packed arrays with a row for each spectrum, and the rows filled. */
    Py_buffer values, valid_frames, flags;
    size_t delivered;
} collector;

static bool store_row(const Py_buffer *rows, size_t row, const void *data, size_t bytes) {
    if ((row + 1) * bytes > (size_t)rows->len || !PyBuffer_IsContiguous(rows, 'C'))
        return false;
    memcpy((char *)rows->buf + row * bytes, data, bytes);
    return true;
}

static int collect(void *context, const twite_spectrum *spectrum) {
    collector *self = context;
    size_t row = self->delivered++;
    return !store_row(&self->values, row, spectrum->values,
                      spectrum->products * spectrum->channels * sizeof(float)) ||
           !store_row(&self->valid_frames, row, spectrum->valid_frames,
                      spectrum->inputs * sizeof(uint64_t)) ||
           (spectrum->flags &&
            !store_row(&self->flags, row, spectrum->flags, self->streams * spectrum->channels));
}

static void destroy(collector *self) {
    twite_spectrometer_destroy(self->spectrometer);
    free(self);
}

static void destroy_capsule(PyObject *capsule) {
    destroy(PyCapsule_GetPointer(capsule, capsule_name));
}

static PyObject *spectrometer_create(PyObject *Py_UNUSED(module), PyObject *arguments,
                                     PyObject *keywords) {
    static char *names[] = {"sample_type",
                            "complex_samples",
                            "streams",
                            "coarse_channels",
                            "channels",
                            "integrate",
                            "taps",
                            "window",
                            "products",
                            "precision",
                            "kurtosis_sigma",
                            "blank_dc",
                            "lower_sideband",
                            "threads",
                            NULL};
    twite_spectrometer_options options = {
        .size = sizeof options, .sink = collect, .shared_losses = 1};
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "ipnnnKniiidppn", names,
                                     &options.sample_type, &options.complex_samples,
                                     &options.streams, &options.coarse_channels, &options.channels,
                                     &options.integrate, &options.taps, &options.window,
                                     &options.products, &options.precision, &options.kurtosis_sigma,
                                     &options.blank_dc, &options.lower_sideband, &options.threads))
        return NULL;
    collector *self = calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    options.sink_context = self;
    twite_spectrometer_info info = {.size = sizeof info};
    PyThreadState *state = PyEval_SaveThread();
    twite_status status = twite_spectrometer_create(&options, &self->spectrometer);
    if (status == TWITE_OK)
        status = twite_spectrometer_describe(self->spectrometer, &info);
    PyEval_RestoreThread(state);
    self->streams = options.streams;
    self->step_bytes = info.step_bytes;
    PyObject *capsule =
        status == TWITE_OK ? PyCapsule_New(self, capsule_name, destroy_capsule) : tw_raise(status);
    if (capsule)
        return Py_BuildValue("Nnnn", capsule, info.frame_steps, info.products, info.threads);
    destroy(self);
    return NULL;
}

/* The dimensions of the samples. A complex integer has two parts, and anything else one. */
enum { TIME, STREAM, COARSE, PART, SAMPLE_RANK };

static inline void copy_elements(char *to, size_t to_stride, const char *from, ptrdiff_t stride,
                                 size_t count, size_t bytes) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + (ptrdiff_t)i * stride, bytes);
}

static void gather(char *to, size_t to_stride, const char *from, ptrdiff_t stride, size_t count,
                   size_t bytes) {
    if (to_stride == bytes && stride == (ptrdiff_t)bytes)
        memcpy(to, from, count * bytes);
    else if (bytes == 1)
        copy_elements(to, to_stride, from, stride, count, 1);
    else if (bytes == 2)
        copy_elements(to, to_stride, from, stride, count, 2);
    else if (bytes == 4)
        copy_elements(to, to_stride, from, stride, count, 4);
    else
        copy_elements(to, to_stride, from, stride, count, 8);
}

static int fill_planes(void *context, const twite_planes *planes) {
    const Py_buffer *samples = context;
    const Py_ssize_t *strides = samples->strides;
    size_t sample_bytes = (size_t)(samples->shape[PART] * samples->itemsize);
    Py_ssize_t pieces = strides[PART] == samples->itemsize ? 1 : samples->shape[PART];
    size_t piece_bytes = sample_bytes / (size_t)pieces;
    for (Py_ssize_t stream = 0; stream < samples->shape[STREAM]; stream++) {
        for (size_t i = 0; i < planes->channels; i++) {
            char *to =
                planes->samples + (size_t)stream * planes->stream_pitch + i * planes->channel_pitch;
            const char *from = (const char *)samples->buf +
                               (ptrdiff_t)planes->first * strides[TIME] + stream * strides[STREAM] +
                               (ptrdiff_t)(planes->first_channel + i) * strides[COARSE];
            for (Py_ssize_t piece = 0; piece < pieces; piece++)
                gather(to + (size_t)piece * piece_bytes, sample_bytes, from + piece * strides[PART],
                       strides[TIME], planes->count, piece_bytes);
        }
    }
    return 0;
}

static twite_status add_samples(collector *self, Py_buffer *samples) {
    if (samples->ndim != SAMPLE_RANK || (size_t)samples->shape[STREAM] != self->streams ||
        (size_t)samples->len != (size_t)samples->shape[TIME] * self->step_bytes) {
        twite_set_error_message("the spectrometer was made for other samples");
        return TWITE_ERROR_ARGUMENT;
    }
    size_t count = (size_t)samples->shape[TIME];
    if (PyBuffer_IsContiguous(samples, 'C'))
        return twite_spectrometer_push(self->spectrometer, samples->buf, count);
    return twite_spectrometer_push_from(self->spectrometer, fill_planes, samples, 0, count);
}

typedef enum ending { GO_ON, FLUSH, FINISH } ending;

static twite_status advance(collector *self, Py_buffer *samples, uint64_t lost, ending then) {
    twite_status status = samples->obj ? add_samples(self, samples) : TWITE_OK;
    if (status == TWITE_OK && lost > 0)
        status = twite_spectrometer_skip(self->spectrometer, lost);
    if (status != TWITE_OK || then == GO_ON)
        return status;
    return then == FLUSH ? twite_spectrometer_flush(self->spectrometer)
                         : twite_spectrometer_finish(self->spectrometer);
}

static PyObject *spectrometer_advance(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule = PyTuple_GetItem(arguments, 0);
    collector *self = capsule ? PyCapsule_GetPointer(capsule, capsule_name) : NULL;
    Py_buffer samples;
    unsigned long long lost = 0;
    ending then = GO_ON;
    if (!self ||
        !PyArg_ParseTuple(arguments, "OO&KiO&O&O&", &capsule, tw_strided_source, &samples, &lost,
                          &then, tw_strided_target, &self->values, tw_strided_target,
                          &self->valid_frames, tw_strided_target, &self->flags))
        return NULL;
    self->delivered = 0;
    PyThreadState *state = PyEval_SaveThread();
    twite_status status = advance(self, &samples, lost, then);
    PyEval_RestoreThread(state);
    PyBuffer_Release(&samples);
    PyBuffer_Release(&self->values);
    PyBuffer_Release(&self->valid_frames);
    PyBuffer_Release(&self->flags);
    return status == TWITE_OK ? PyLong_FromSize_t(self->delivered) : tw_raise(status);
}

PyMethodDef tw_spectrometer_methods[] = {
    {"spectrometer_create", (PyCFunction)(void (*)(void))spectrometer_create,
     METH_VARARGS | METH_KEYWORDS, NULL},
    {"spectrometer_advance", spectrometer_advance, METH_VARARGS, NULL},
    {0}};
