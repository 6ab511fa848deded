/* What both extension modules need. */
#include "module.h"

PyObject *tw_raise(twite_status status) {
    PyObject *kind = PyExc_RuntimeError;
    if (status == TWITE_ERROR_ARGUMENT || status == TWITE_ERROR_UNSUPPORTED ||
        status == TWITE_ERROR_DATA)
        kind = PyExc_ValueError;
    else if (status == TWITE_ERROR_MEMORY)
        kind = PyExc_MemoryError;
    else if (status == TWITE_ERROR_IO)
        kind = PyExc_OSError;
    PyObject *message = tw_text(twite_error_message());
    if (message)
        PyErr_SetObject(kind, message);
    Py_XDECREF(message);
    return NULL;
}

static int convert(PyObject *object, Py_buffer *view, int flags) {
    if (!object) {
        PyBuffer_Release(view);
        return 1;
    }
    *view = (Py_buffer){0};
    if (object != Py_None && PyObject_GetBuffer(object, view, flags) < 0)
        return 0;
    return Py_CLEANUP_SUPPORTED;
}

int tw_strided_source(PyObject *object, void *view) {
    return convert(object, view, PyBUF_STRIDES);
}

int tw_strided_target(PyObject *object, void *view) {
    return convert(object, view, PyBUF_STRIDED);
}

PyObject *tw_text(const char *text) {
    return text ? PyUnicode_DecodeFSDefault(text) : Py_NewRef(Py_None);
}
