/* twite._core: the library's calls, on buffers. twite/_core.pyi has their signatures.
 *
 * The Python modules choose types and make arrays. This layer checks only that no buffer is too
 * small, and releases the GIL. The library's objects live in capsules.
 */
#ifndef TW_PYTHON_MODULE_H
#define TW_PYTHON_MODULE_H

#include <Python.h>
#include <stdbool.h>

#include "twite/core.h"

extern PyMethodDef tw_energy_methods[], tw_fft_methods[], tw_image_methods[],
    tw_spectrometer_methods[];

/* Raises the exception that stands for `status`, with the library's message. Returns NULL. */
PyObject *tw_raise(twite_status status);

static inline PyObject *tw_none_or_raise(twite_status status) {
    return status == TWITE_OK ? Py_NewRef(Py_None) : tw_raise(status);
}

/* A converter for "O&", into a Py_buffer with strides. None gives one that is all zeros. */
int tw_strided_source(PyObject *object, void *view);
int tw_strided_target(PyObject *object, void *view);

/* Any bytes, such as a path, as text; None for NULL. */
PyObject *tw_text(const char *text);

#endif
