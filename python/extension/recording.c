#include "io.h"

#include <stdlib.h>

#include "io/read/live/live.h"

static const char capsule_name[] = "twite.recording";

int tw_recording_of(PyObject *capsule, void *held) {
    *(void **)held = PyCapsule_GetPointer(capsule, capsule_name);
    return *(void **)held != NULL;
}

void tw_recording_begin(tw_held_recording *held) {
    held->watch = tw_call_begin(&held->call);
}

bool tw_recording_end(tw_held_recording *held, twite_status status) {
    held->watch = (tw_watch){0};
    return tw_call_end(&held->call) && (status == TWITE_OK || tw_raise(status));
}

static int is_cancelled(void *context) {
    return tw_is_abandoned(&((tw_held_recording *)context)->watch);
}

static void close_held(tw_held_recording *held) {
    twite_recording_close(held->recording);
    free(held);
}

static void close_capsule(PyObject *capsule) {
    close_held(PyCapsule_GetPointer(capsule, capsule_name));
}

/* The texts of a tuple of bytes, and then NULL. The caller frees the list. */
static const char **texts_of(PyObject *tuple) {
    const char **texts = calloc((size_t)PyTuple_Size(tuple) + 1, sizeof *texts);
    if (!texts)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; texts && i < PyTuple_Size(tuple); i++) {
        if (!tw_optional_bytes(PyTuple_GetItem(tuple, i), (void *)&texts[i])) {
            free((void *)texts);
            return NULL;
        }
    }
    return texts;
}

static PyObject *open_with(const char *const *paths, size_t count, const char *const *settings) {
    tw_held_recording *held = calloc(1, sizeof *held);
    if (!held)
        return PyErr_NoMemory();
    twite_recording_options options = {sizeof options, settings, is_cancelled, held};
    tw_recording_begin(held);
    PyObject *capsule =
        tw_recording_end(held, twite_recording_open(paths, count, &options, &held->recording))
            ? PyCapsule_New(held, capsule_name, close_capsule)
            : NULL;
    if (!capsule)
        close_held(held);
    return capsule;
}

static PyObject *recording_open(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *given_paths = NULL;
    PyObject *given_settings = NULL;
    if (!PyArg_ParseTuple(arguments, "O!O!", &PyTuple_Type, &given_paths, &PyTuple_Type,
                          &given_settings))
        return NULL;
    const char **paths = texts_of(given_paths);
    const char **settings = paths ? texts_of(given_settings) : NULL;
    PyObject *capsule =
        settings ? open_with(paths, (size_t)PyTuple_Size(given_paths), settings) : NULL;
    free((void *)paths);
    free((void *)settings);
    return capsule;
}

static PyObject *recording_describe(PyObject *Py_UNUSED(module), PyObject *capsule) {
    tw_held_recording *held = NULL;
    twite_recording_info info = {.size = sizeof info};
    if (!tw_recording_of(capsule, (void *)&held))
        return NULL;
    twite_recording_describe(held->recording, &info);
    return Py_BuildValue(
        "{sisnsnsKsKsdsdsdsNsi}", "complex_samples", info.complex_samples, "streams", info.streams,
        "coarse_channels", info.coarse_channels, "steps", (unsigned long long)info.steps,
        "position", (unsigned long long)info.position, "rate", info.rate, "freq", info.freq,
        "bandwidth", info.bandwidth, "start", tw_time_as_tuple(info.has_start, info.start),
        "can_repeat", info.can_repeat);
}

static PyObject *recording_packets(PyObject *Py_UNUSED(module), PyObject *capsule) {
    tw_held_recording *held = NULL;
    twite_packet_counts counts = {.size = sizeof counts};
    if (!tw_recording_of(capsule, (void *)&held))
        return NULL;
    if (twite_recording_packets(held->recording, &counts) != TWITE_OK)
        return Py_NewRef(Py_None);
    char *text = tw_json_dump(tw_packet_counts_as_json(counts));
    PyObject *packets = text ? tw_text(text) : PyErr_NoMemory();
    free(text);
    return packets;
}

static PyObject *recording_report(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tw_held_recording *held = NULL;
    int as_json = 0;
    char *text = NULL;
    if (!PyArg_ParseTuple(arguments, "O&p", tw_recording_of, &held, &as_json))
        return NULL;
    twite_status status = twite_recording_report(held->recording, as_json, &text);
    PyObject *report = status == TWITE_OK ? tw_text(text) : tw_raise(status);
    free(text);
    return report;
}

static PyObject *recording_notes(PyObject *Py_UNUSED(module), PyObject *capsule) {
    tw_held_recording *held = NULL;
    PyObject *notes = tw_recording_of(capsule, (void *)&held) ? PyList_New(0) : NULL;
    for (size_t i = 0; notes && twite_recording_note(held->recording, i); i++) {
        if (!tw_append(notes, tw_text(twite_recording_note(held->recording, i))))
            Py_CLEAR(notes);
    }
    return notes;
}

static PyObject *recording_read(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tw_held_recording *held = NULL;
    Py_buffer values;
    if (!PyArg_ParseTuple(arguments, "O&w*", tw_recording_of, &held, &values))
        return NULL;
    twite_recording_info info = {.size = sizeof info};
    twite_recording_describe(held->recording, &info);
    size_t step_bytes =
        info.streams * info.coarse_channels * sizeof(float) * (info.complex_samples ? 2 : 1);
    size_t count = step_bytes ? (size_t)values.len / step_bytes : 0;
    size_t read = 0;
    tw_recording_begin(held);
    bool succeeded =
        tw_recording_end(held, twite_recording_read(held->recording, values.buf, count, &read));
    PyBuffer_Release(&values);
    return succeeded ? PyLong_FromSize_t(read) : NULL;
}

static PyObject *recording_seek(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tw_held_recording *held = NULL;
    unsigned long long step = 0;
    if (!PyArg_ParseTuple(arguments, "O&K", tw_recording_of, &held, &step))
        return NULL;
    tw_recording_begin(held);
    return tw_recording_end(held, twite_recording_seek(held->recording, step)) ? Py_NewRef(Py_None)
                                                                               : NULL;
}

PyMethodDef tw_recording_methods[] = {{"recording_open", recording_open, METH_VARARGS, NULL},
                                      {"recording_describe", recording_describe, METH_O, NULL},
                                      {"recording_packets", recording_packets, METH_O, NULL},
                                      {"recording_report", recording_report, METH_VARARGS, NULL},
                                      {"recording_notes", recording_notes, METH_O, NULL},
                                      {"recording_read", recording_read, METH_VARARGS, NULL},
                                      {"recording_seek", recording_seek, METH_VARARGS, NULL},
                                      {0}};
