/* Files of spectra. */
#include "io.h"

#include <stdlib.h>

#include "app/look/calibration_figure.h"

static const char capsule_name[] = "twite.spectra";

enum { MOST_PRODUCTS = 1024 };

static void close_capsule(PyObject *capsule) {
    twite_spectra_close(PyCapsule_GetPointer(capsule, capsule_name));
}

static size_t spectrum_bytes(const twite_axes *axes) {
    return axes->products * axes->channels * (axes->kind == TWITE_VOLTAGES ? 2 : 1) *
           (axes->bits / 8);
}

static PyObject *spectra_open(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path = NULL;
    twite_spectra *spectra = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    PyThreadState *state = PyEval_SaveThread();
    twite_status status = twite_spectra_open(path, &spectra);
    PyEval_RestoreThread(state);
    PyObject *capsule =
        status == TWITE_OK ? PyCapsule_New(spectra, capsule_name, close_capsule) : tw_raise(status);
    if (!capsule) {
        twite_spectra_close(spectra);
        return NULL;
    }
    PyObject *notes = PyList_New(0);
    for (size_t i = 0; notes && twite_spectra_note(spectra, i); i++) {
        if (!tw_append(notes, tw_text(twite_spectra_note(spectra, i))))
            Py_CLEAR(notes);
    }
    return Py_BuildValue("NNN", capsule, tw_axes_as_dict(twite_spectra_axes(spectra)), notes);
}

static PyObject *spectra_read(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule = NULL;
    unsigned long long first = 0;
    Py_buffer values;
    if (!PyArg_ParseTuple(arguments, "OKw*", &capsule, &first, &values))
        return NULL;
    twite_spectra *spectra = PyCapsule_GetPointer(capsule, capsule_name);
    twite_status status = TWITE_OK;
    PyThreadState *state = PyEval_SaveThread();
    if (spectra)
        status = twite_spectra_read(
            spectra, first, (size_t)values.len / spectrum_bytes(twite_spectra_axes(spectra)),
            values.buf);
    PyEval_RestoreThread(state);
    PyBuffer_Release(&values);
    return spectra ? tw_none_or_raise(status) : NULL;
}

/* It runs without the GIL, and takes it. */
static void append_note(void *notes, const char *note) {
    PyGILState_STATE state = PyGILState_Ensure();
    if (!tw_append(notes, tw_text(note)))
        PyErr_Clear();
    PyGILState_Release(state);
}

/* `names` has room for MOST_PRODUCTS. The axes point into the tuple. */
static bool parse_axes(PyObject *tuple, twite_axes *axes, const char **names) {
    PyObject *products = NULL;
    Py_ssize_t id_bytes = 0;
    *axes = (twite_axes){sizeof *axes, .product_names = names, .gain = 1};
    if (!PyArg_ParseTuple(
            tuple, "inO!ny#ndddpp(dd)dKynyyyddpddnzdd", &axes->kind, &axes->channels, &PyTuple_Type,
            &products, &axes->signed_products, &axes->stream_ids, &id_bytes, &axes->summed_streams,
            &axes->frequency_start, &axes->frequency_step, &axes->bandwidth, &axes->is_baseband,
            &axes->has_start, &axes->start.day, &axes->start.fraction, &axes->time_step,
            &axes->integrate, &axes->window, &axes->taps, &axes->input, &axes->source,
            &axes->telescope, &axes->ra_hours, &axes->dec_degrees, &axes->is_shifted, &axes->dm,
            &axes->reference_freq, &axes->fine_channels, &axes->unit, &axes->velocity_start,
            &axes->velocity_step))
        return false;
    axes->bits = axes->kind == TWITE_FLAGS ? 8 : 32;
    axes->streams = (size_t)id_bytes / sizeof(uint16_t);
    for (; axes->products < MOST_PRODUCTS && (Py_ssize_t)axes->products < PyTuple_Size(products);
         axes->products++) {
        names[axes->products] =
            PyBytes_AsString(PyTuple_GetItem(products, (Py_ssize_t)axes->products));
        if (!names[axes->products])
            return false;
    }
    return true;
}

static PyObject *spectra_save(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *given_axes = NULL;
    Py_buffer values;
    Py_buffer filled;
    twite_block block = {0};
    twite_output_options options = {.size = sizeof options};
    int force = 0;
    if (!PyArg_ParseTuple(arguments, "O!Ky*y*yO&ndip", &PyTuple_Type, &given_axes, &block.index,
                          &values, &filled, &options.output, tw_optional_bytes,
                          &options.output_format, &options.bits, &options.gain,
                          &options.output_order, &force))
        return NULL;
    const char *names[MOST_PRODUCTS];
    twite_axes axes;
    PyObject *notes = parse_axes(given_axes, &axes, names) ? PyList_New(0) : NULL;
    twite_status status = TWITE_OK;
    if (notes) {
        block.spectra = spectrum_bytes(&axes) ? (size_t)values.len / spectrum_bytes(&axes) : 0;
        block.values = values.buf;
        block.filled = filled.len == values.len ? filled.buf : NULL;
        PyThreadState *state = PyEval_SaveThread();
        status = twite_spectra_save(&axes, &block, &options, force, append_note, notes);
        PyEval_RestoreThread(state);
    }
    PyBuffer_Release(&values);
    PyBuffer_Release(&filled);
    if (status == TWITE_OK)
        return notes;
    Py_DECREF(notes);
    return tw_raise(status);
}

/* `values` has room for a spectrum of the first file. */
static PyObject *spectra_calibrate(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsules[2];
    Py_buffer values;
    twite_calibration_options options = {.size = sizeof options};
    const char *plot = NULL;
    int force = 0;
    if (!PyArg_ParseTuple(arguments, "OOw*dpn(dd)dp(ddd)zzzO&p", &capsules[0], &capsules[1],
                          &values, &options.tsys, &options.has_baseline, &options.baseline,
                          &options.line[0], &options.line[1], &options.rest_freq, &options.has_site,
                          &options.site[0], &options.site[1], &options.site[2], &options.ra,
                          &options.dec, &options.start, tw_optional_bytes, &plot, &force))
        return NULL;
    twite_spectra *on = PyCapsule_GetPointer(capsules[0], capsule_name);
    twite_spectra *off = on ? PyCapsule_GetPointer(capsules[1], capsule_name) : NULL;
    twite_calibration result = {.size = sizeof result};
    PyThreadState *state = PyEval_SaveThread();
    twite_status status = twite_calibrate(on, off, &options, values.buf, &result);
    if (status == TWITE_OK && plot)
        status = tw_draw_calibration(plot, force, &result.axes, values.buf);
    PyEval_RestoreThread(state);
    PyBuffer_Release(&values);
    return !off ? NULL : status == TWITE_OK ? tw_axes_as_dict(&result.axes) : tw_raise(status);
}

PyMethodDef tw_spectra_methods[] = {{"spectra_calibrate", spectra_calibrate, METH_VARARGS, NULL},
                                    {"spectra_open", spectra_open, METH_VARARGS, NULL},
                                    {"spectra_read", spectra_read, METH_VARARGS, NULL},
                                    {"spectra_save", spectra_save, METH_VARARGS, NULL},
                                    {0}};
