/* Runs. An output without a file has sinks here, which keep its blocks until Python takes them. */
#include "io.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "app/look/fold_look.h"
#include "app/look/look.h"

static const char capsule_name[] = "twite.run";

typedef struct heap {
    char *bytes;
    size_t used, capacity;
} heap;

/* Stand-ins are the filled values of those that are NaN. */
enum { VALUES, STAND_INS, WEIGHTS, FLAGS, SUBINTS, HEAPS };

typedef struct held_run {
    PyObject *owner; /* The capsule of `recording`. */
    tw_held_recording *recording;
    twite_run *run;
    const twite_axes *axes;
    twite_axes settled; /* As they were at the latest block. */
    size_t tunings;
    heap heaps[HEAPS];
    tw_look look;           /* Of the first output, */
    tw_fold_look fold_look; /* or this if that folds. */
} held_run;

static twite_status keep(heap *self, const void *data, size_t bytes) {
    if (self->used + bytes > self->capacity) {
        char *larger = realloc(self->bytes, 2 * (self->used + bytes));
        if (!larger) {
            twite_set_error_message("out of memory");
            return TWITE_ERROR_MEMORY;
        }
        *self = (heap){larger, self->used, 2 * (self->used + bytes)};
    }
    memcpy(self->bytes + self->used, data, bytes);
    self->used += bytes;
    return TWITE_OK;
}

static twite_status begin(void *context, const twite_axes *axes) {
    held_run *self = context;
    self->axes = axes;
    self->tunings++;
    return TWITE_OK;
}

static twite_status keep_values(void *context, const twite_block *block) {
    held_run *self = context;
    const twite_axes *axes = self->axes;
    const float *values = block->values;
    size_t count = block->spectra * tw_axes_numbers(axes);
    self->settled = *axes;
    twite_status status = keep(&self->heaps[VALUES], values, count * sizeof(float));
    for (size_t i = 0; block->filled && block->filled != values && i < count && status == TWITE_OK;
         i++) {
        if (isnan(values[i]))
            status = keep(&self->heaps[STAND_INS], &block->filled[i], sizeof(float));
    }
    const twite_subint *subint = block->subint;
    if (status == TWITE_OK && subint) {
        const double times[] = {subint->seconds, subint->epoch, subint->period};
        TW_TRY(keep(&self->heaps[SUBINTS], times, sizeof times));
        return keep(&self->heaps[WEIGHTS], subint->weights, axes->channels * sizeof(float));
    }
    if (status != TWITE_OK || !block->weights)
        return status;
    return keep(&self->heaps[WEIGHTS], block->weights, block->spectra * sizeof(float));
}

static twite_status keep_flags(void *context, const twite_block *block) {
    held_run *self = context;
    return keep(&self->heaps[FLAGS], block->values,
                block->spectra * self->axes->streams * self->axes->channels);
}

static void destroy(held_run *self) {
    twite_run_destroy(self->run);
    for (size_t i = 0; i < HEAPS; i++)
        free(self->heaps[i].bytes);
    free(self->look.found);
    Py_DECREF(self->owner);
    free(self);
}

static void destroy_capsule(PyObject *capsule) {
    destroy(PyCapsule_GetPointer(capsule, capsule_name));
}

static PyObject *run_create(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *owner = NULL;
    tw_held_recording *recording = NULL;
    twite_run_options options = {.size = sizeof options};
    if (!PyArg_ParseTuple(arguments, "OnO&pd", &owner, &options.threads, tw_optional_bytes,
                          &options.device, &options.force, &options.rotate) ||
        !tw_recording_of(owner, (void *)&recording))
        return NULL;
    held_run *self = calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    *self = (held_run){Py_NewRef(owner), .recording = recording};
    twite_status status = twite_run_create(recording->recording, &options, &self->run);
    PyObject *capsule =
        status == TWITE_OK ? PyCapsule_New(self, capsule_name, destroy_capsule) : tw_raise(status);
    if (!capsule)
        destroy(self);
    return capsule;
}

static PyObject *run_add(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"",         "kind",         "channels", "taps",          "window",
                            "arith",    "integrate",    "tsamp",    "products",      "sums_bands",
                            "kurtosis", "blank_dc",     "output",   "output_format", "bits",
                            "gain",     "output_order", "mask",     "label",         "plot",
                            "tones",    "has_dm",       "dm",       "align",         "period",
                            "polyco",   "bins",         "subint",   "band",          "flatten",
                            NULL};
    PyObject *capsule = NULL;
    const char *plot = NULL;
    size_t tones = 0;
    int flattens = 0;
    twite_output_options options = {.size = sizeof options};
    if (!PyArg_ParseTupleAndKeywords(
            arguments, keywords, "O|inniiKdipdpO&O&ndiO&O&O&npdpdO&nd(dd)p", names, &capsule,
            &options.kind, &options.channels, &options.taps, &options.window, &options.arith,
            &options.integrate, &options.tsamp, &options.products, &options.sums_bands,
            &options.kurtosis, &options.blank_dc, tw_optional_bytes, &options.output,
            tw_optional_bytes, &options.output_format, &options.bits, &options.gain,
            &options.output_order, tw_optional_bytes, &options.mask, tw_optional_bytes,
            &options.label, tw_optional_bytes, &plot, &tones, &options.has_dm, &options.dm,
            &options.align, &options.period, tw_optional_bytes, &options.polyco, &options.bins,
            &options.subint, &options.band[0], &options.band[1], &flattens))
        return NULL;
    held_run *self = PyCapsule_GetPointer(capsule, capsule_name);
    if (!self)
        return NULL;
    if (!options.output && (options.bits % 32 != 0 || options.gain != 0 || options.output_format ||
                            options.output_order || options.mask))
        return PyErr_Format(PyExc_ValueError, "`bits`, `gain`, `output_format`, `output_order` and "
                                              "`mask` are for a file; give `output`");
    twite_sink values = {sizeof values, self, begin, keep_values, .takes_filled = 1};
    twite_sink flags = {sizeof flags, self, .write = keep_flags, .takes_flags = 1,
                        .is_accessory = 1};
    bool folds = options.kind == TWITE_PROFILES;
    twite_sink look = folds ? tw_fold_look_sink(&self->fold_look) : tw_look_sink(&self->look);
    const twite_sink *sinks[3];
    options.sinks = sinks;
    if (!options.output)
        sinks[options.sink_count++] = &values;
    if (!options.output && options.kurtosis != 0 && !folds)
        sinks[options.sink_count++] = &flags;
    if (tones > TW_MOST_TONES)
        return PyErr_Format(PyExc_ValueError, "tones is %zu; give %d or fewer", tones,
                            TW_MOST_TONES);
    if (plot || tones || flattens) {
        self->look = (tw_look){&self->run, tw_arena_text(&self->run->arena, plot),
                               .most_tones = tones, .flattens = flattens};
        self->fold_look = (tw_fold_look){&self->run, .plot = self->look.plot};
        twite_status status =
            self->run->arena.failed ? TWITE_ERROR_MEMORY : tw_look_check(&self->look);
        if (status != TWITE_OK)
            return tw_raise(status);
        sinks[options.sink_count++] = &look;
    }
    return tw_none_or_raise(twite_run_add(self->run, &options));
}

static PyObject *take(heap *self) {
    PyObject *taken = PyByteArray_FromStringAndSize(self->bytes, (Py_ssize_t)self->used);
    self->used = 0;
    return taken;
}

static PyObject *run_advance(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule = NULL;
    unsigned long long most_steps = 0;
    held_run *self = PyArg_ParseTuple(arguments, "OK", &capsule, &most_steps)
                         ? PyCapsule_GetPointer(capsule, capsule_name)
                         : NULL;
    if (!self)
        return NULL;
    int ended = 0;
    tw_recording_begin(self->recording);
    twite_status status = twite_run_advance(self->run, most_steps, &ended);
    /* As for the command, Ctrl-C ends the input, and the files keep the spectra so far. A run
     * without a limit stays in here, since Python could raise that between two calls. */
    while ((most_steps == 0 || self->recording->call.raised) && !ended)
        status = twite_run_advance(self->run, most_steps, &ended);
    return tw_recording_end(self->recording, status) ? PyBool_FromLong(ended) : NULL;
}

static PyObject *run_take(PyObject *Py_UNUSED(module), PyObject *capsule) {
    held_run *self = PyCapsule_GetPointer(capsule, capsule_name);
    if (!self)
        return NULL;
    PyObject *axes =
        self->heaps[VALUES].used > 0 ? tw_axes_as_dict(&self->settled) : Py_NewRef(Py_None);
    return Py_BuildValue("nNNNNNN", self->tunings, axes, take(&self->heaps[VALUES]),
                         take(&self->heaps[STAND_INS]), take(&self->heaps[WEIGHTS]),
                         take(&self->heaps[FLAGS]), take(&self->heaps[SUBINTS]));
}

/* None if they were not looked for. */
static PyObject *tones_as_list(const tw_found_tones *found) {
    PyObject *tones = found ? PyList_New(0) : Py_NewRef(Py_None);
    for (size_t i = 0; tones && found && i < found->count; i++) {
        const tw_tone *tone = &found->tones[i];
        if (!tw_append(tones, Py_BuildValue("nddd", tone->channel, tone->frequency, tone->power,
                                            tone->decibels)))
            Py_CLEAR(tones);
    }
    return tones;
}

static PyObject *run_results(PyObject *Py_UNUSED(module), PyObject *capsule) {
    held_run *self = PyCapsule_GetPointer(capsule, capsule_name);
    PyObject *results = self ? PyList_New(0) : NULL;
    const twite_result *result = NULL;
    for (size_t i = 0; results && (result = twite_run_result(self->run, i)); i++) {
        if (!tw_append(results,
                       Py_BuildValue("NKKnddddNddd", tw_text(result->path ? result->path : ""),
                                     (unsigned long long)result->spectra,
                                     (unsigned long long)result->lost_samples, result->bits,
                                     result->gain, result->clipped_share, result->underflow_share,
                                     result->flagged_share,
                                     tones_as_list(tw_look_tones(&self->look, result)), result->snr,
                                     result->peak_phase, result->width)))
            Py_CLEAR(results);
    }
    return results;
}

PyMethodDef tw_run_methods[] = {
    {"run_create", run_create, METH_VARARGS, NULL},
    {"run_add", (PyCFunction)(void (*)(void))run_add, METH_VARARGS | METH_KEYWORDS, NULL},
    {"run_advance", run_advance, METH_VARARGS, NULL},
    {"run_take", run_take, METH_O, NULL},
    {"run_results", run_results, METH_O, NULL},
    {0}};
