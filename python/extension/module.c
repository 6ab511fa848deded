#include "module.h"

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
