/* twite._files: the calls of libtwite-io. twite/_files.pyi has their signatures. It is a module of
 * its own, since it needs libraries that the rest of the package does not. */
#ifndef TW_PYTHON_IO_H
#define TW_PYTHON_IO_H

#include "call.h"

#include "twite/io.h"

extern PyMethodDef tw_recording_methods[], tw_run_methods[], tw_spectra_methods[];

/* The caller's lock keeps it, and its run, to one thread. */
typedef struct tw_held_recording {
    twite_recording *recording;
    tw_call call;
    tw_watch watch; /* All zeros between calls. */
} tw_held_recording;

/* A converter for "O&", from a capsule to a tw_held_recording pointer. */
int tw_recording_of(PyObject *capsule, void *held);

/* These go around a call that Ctrl-C can cancel. The second returns false with an exception set. */
void tw_recording_begin(tw_held_recording *held);
bool tw_recording_end(tw_held_recording *held, twite_status status);

PyObject *tw_axes_as_dict(const twite_axes *axes);

/* None, or the text and the modified Julian date. */
PyObject *tw_time_as_tuple(bool is_known, twite_time time);

/* A converter for "O&", from bytes or None to text that lasts as long as the object. */
int tw_optional_bytes(PyObject *object, void *text);

/* Appends and releases `item`, which may be NULL. Returns false with an exception set. */
bool tw_append(PyObject *list, PyObject *item);

#endif
