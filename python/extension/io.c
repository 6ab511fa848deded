#include "io.h"

PyObject *tw_time_as_tuple(bool is_known, twite_time time) {
    char text[TWITE_TIME_TEXT_BYTES];
    return is_known ? Py_BuildValue("sdd", twite_time_format(time, text), time.day, time.fraction)
                    : Py_NewRef(Py_None);
}

int tw_optional_bytes(PyObject *object, void *text) {
    char **result = text;
    *result = NULL;
    return object == Py_None || PyBytes_AsStringAndSize(object, result, NULL) == 0;
}

bool tw_append(PyObject *list, PyObject *item) {
    bool appended = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return appended;
}

PyObject *tw_axes_as_dict(const twite_axes *axes) {
    PyObject *names = PyList_New(0);
    bool whole = names;
    for (size_t i = 0; whole && i < axes->products; i++)
        whole = tw_append(names, tw_text(axes->product_names[i]));
    if (!whole) {
        Py_XDECREF(names);
        return NULL;
    }
    return Py_BuildValue(
        "{sisnsNsnsy#snsdsdsdsisNsdsKsKsNsnsNsNsNsdsdsisdsdsnsdsnszsdsd}", "kind", axes->kind,
        "channels", axes->channels, "products", names, "signed_products", axes->signed_products,
        "stream_ids", axes->streams ? (const char *)axes->stream_ids : "",
        (Py_ssize_t)(axes->streams * sizeof(uint16_t)), "summed_streams", axes->summed_streams,
        "frequency_start", axes->frequency_start, "frequency_step", axes->frequency_step,
        "bandwidth", axes->bandwidth, "is_baseband", axes->is_baseband, "start",
        tw_time_as_tuple(axes->has_start, axes->start), "time_step", axes->time_step, "integrate",
        (unsigned long long)axes->integrate, "expected_spectra",
        (unsigned long long)axes->expected_spectra, "window", tw_text(axes->window), "taps",
        axes->taps, "input", tw_text(axes->input), "source", tw_text(axes->source), "telescope",
        tw_text(axes->telescope), "ra_hours", axes->ra_hours, "dec_degrees", axes->dec_degrees,
        "is_shifted", axes->is_shifted, "dm", axes->dm, "reference_freq", axes->reference_freq,
        "bins", axes->bins, "period", axes->period, "fine_channels", axes->fine_channels, "unit",
        axes->unit, "velocity_start", axes->velocity_start, "velocity_step", axes->velocity_step);
}

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "twite._files"};

PyMODINIT_FUNC PyInit__files(void);

PyMODINIT_FUNC PyInit__files(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddFunctions(module, tw_recording_methods) < 0 ||
                   PyModule_AddFunctions(module, tw_run_methods) < 0 ||
                   PyModule_AddFunctions(module, tw_spectra_methods) < 0))
        Py_CLEAR(module);
    return module;
}
