#include "module.h"

PyObject *tw_raise(twite_status status) {
    PyObject *kind = PyExc_RuntimeError;
    if (status == TWITE_ERROR_ARGUMENT || status == TWITE_ERROR_UNSUPPORTED)
        kind = PyExc_ValueError;
    else if (status == TWITE_ERROR_MEMORY)
        kind = PyExc_MemoryError;
    else if (status == TWITE_ERROR_IO)
        kind = PyExc_OSError;
    return PyErr_Format(kind, "%s", twite_error_message());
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

static PyObject *isa(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    const char *name = twite_isa();
    return name ? tw_text(name) : tw_raise(TWITE_ERROR_ARGUMENT);
}

static PyMethodDef methods[] = {{"isa", isa, METH_NOARGS, NULL}, {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "twite._core",
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddStringConstant(module, "version", twite_version()) < 0 ||
                   PyModule_AddFunctions(module, tw_energy_methods) < 0 ||
                   PyModule_AddFunctions(module, tw_fft_methods) < 0 ||
                   PyModule_AddFunctions(module, tw_image_methods) < 0 ||
                   PyModule_AddFunctions(module, tw_spectrometer_methods) < 0))
        Py_CLEAR(module);
    return module;
}
