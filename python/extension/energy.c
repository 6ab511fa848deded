#include "module.h"

#include <stdlib.h>
#include <unistd.h>

#include "twite/energy.h"

enum { MOST_SCALES = 64 };

static const char capsule_name[] = "twite.energy";

typedef struct meters {
    twite_energy *energy;
    pid_t owner; /* The child of a fork has no polling thread, and must leave the object alone. */
} meters;

static void destroy(meters *self) {
    if (self->owner == getpid())
        twite_energy_destroy(self->energy);
    free(self);
}

static void destroy_capsule(PyObject *capsule) {
    destroy(PyCapsule_GetPointer(capsule, capsule_name));
}

static PyObject *energy_create(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *patterns[MOST_SCALES];
    double factors[MOST_SCALES];
    twite_energy_options options = {sizeof options, .scale_domains = patterns,
                                    .scale_factors = factors};
    PyObject *scales = NULL;
    if (!PyArg_ParseTuple(arguments, "yzO!", &options.sysfs_root, &options.total, &PyTuple_Type,
                          &scales))
        return NULL;
    options.scale_count = (size_t)PyTuple_Size(scales);
    if (options.scale_count > MOST_SCALES)
        return PyErr_Format(PyExc_ValueError, "scale has more than %d entries", MOST_SCALES);
    for (size_t i = 0; i < options.scale_count; i++) {
        if (!PyArg_ParseTuple(PyTuple_GetItem(scales, (Py_ssize_t)i), "sd", &patterns[i],
                              &factors[i]))
            return NULL;
    }
    meters *self = calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    self->owner = getpid();
    PyThreadState *state = PyEval_SaveThread();
    twite_status status = twite_energy_create(&options, &self->energy);
    PyEval_RestoreThread(state);
    PyObject *capsule =
        status == TWITE_OK ? PyCapsule_New(self, capsule_name, destroy_capsule) : tw_raise(status);
    if (!capsule)
        destroy(self);
    return capsule;
}

static PyObject *energy_describe(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const meters *self = PyCapsule_GetPointer(capsule, capsule_name);
    if (!self)
        return NULL;
    twite_energy_info info = {.size = sizeof info};
    twite_status status = twite_energy_describe(self->energy, &info);
    PyObject *domains = status == TWITE_OK ? PyList_New(0) : tw_raise(status);
    for (size_t i = 0; domains && i < info.domains; i++) {
        twite_energy_domain domain = {.size = sizeof domain};
        status = twite_energy_describe_domain(self->energy, i, &domain);
        PyObject *entry =
            status == TWITE_OK
                ? Py_BuildValue("NNNN", tw_text(domain.name), tw_text(domain.meter),
                                PyBool_FromLong(domain.in_total), tw_text(domain.remark))
                : tw_raise(status);
        if (!entry || PyList_Append(domains, entry) < 0)
            Py_CLEAR(domains);
        Py_XDECREF(entry);
    }
    return domains ? Py_BuildValue("NNN", domains, tw_text(info.problem), tw_text(info.governor))
                   : NULL;
}

static PyObject *energy_switch(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule = NULL;
    const char *region = NULL;
    int running = 0;
    if (!PyArg_ParseTuple(arguments, "Osp", &capsule, &region, &running))
        return NULL;
    const meters *self = PyCapsule_GetPointer(capsule, capsule_name);
    if (!self)
        return NULL;
    PyThreadState *state = PyEval_SaveThread();
    twite_status status = (running ? twite_energy_start : twite_energy_stop)(self->energy, region);
    PyEval_RestoreThread(state);
    return tw_none_or_raise(status);
}

static PyObject *energy_read(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule = NULL;
    const char *region = NULL;
    Py_ssize_t domain = 0;
    if (!PyArg_ParseTuple(arguments, "Osn", &capsule, &region, &domain))
        return NULL;
    const meters *self = PyCapsule_GetPointer(capsule, capsule_name);
    if (!self)
        return NULL;
    twite_energy_reading reading = {.size = sizeof reading};
    twite_status status = twite_energy_read(
        self->energy, region, domain < 0 ? TWITE_ENERGY_TOTAL : (size_t)domain, &reading);
    return status == TWITE_OK ? Py_BuildValue("ddi", reading.seconds, reading.joules, reading.fault)
                              : tw_raise(status);
}

PyMethodDef tw_energy_methods[] = {{"energy_create", energy_create, METH_VARARGS, NULL},
                                   {"energy_describe", energy_describe, METH_O, NULL},
                                   {"energy_switch", energy_switch, METH_VARARGS, NULL},
                                   {"energy_read", energy_read, METH_VARARGS, NULL},
                                   {0}};
