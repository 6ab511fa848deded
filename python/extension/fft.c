#include "module.h"

#include <stdlib.h>

#include "call.h"
#include "fft/workspace.h"
#include "twite/fft.h"

enum { MOST_IDLE_WORKSPACES = 8 };

/* A transform with a smaller result ends too soon to need a watch for Ctrl-C. */
enum { WATCHED_BYTES = 32 << 20 };

static const char capsule_name[] = "twite.fft";

typedef struct array_layout {
    int rank;
    Py_ssize_t element_bytes;
    Py_ssize_t shape[TWITE_FFT_MAX_RANK], strides[TWITE_FFT_MAX_RANK];
} array_layout;

/* A plan for arrays of one layout. The GIL guards the idle workspaces, and each running call has
 * taken one. */
typedef struct transform {
    twite_fft_plan *plan;
    size_t threads;
    twite_fft_workspace *idle[MOST_IDLE_WORKSPACES];
    size_t idle_count;
    array_layout source, target;
    twite_fft_info info;
    size_t batch; /* In fixed point. */
} transform;

static array_layout layout_of(const Py_buffer *view) {
    array_layout layout = {view->ndim, .element_bytes = view->itemsize};
    for (int i = 0; i < view->ndim; i++) {
        layout.shape[i] = view->shape[i];
        layout.strides[i] = view->strides[i];
    }
    return layout;
}

static bool has_layout(const Py_buffer *view, const array_layout *layout) {
    if (view->ndim != layout->rank || view->itemsize != layout->element_bytes)
        return false;
    for (int i = 0; i < view->ndim; i++) {
        if (view->shape[i] != layout->shape[i] ||
            (view->shape[i] > 1 && view->strides[i] != layout->strides[i]))
            return false;
    }
    return true;
}

static void destroy(transform *self) {
    while (self->idle_count > 0)
        twite_fft_workspace_destroy(self->idle[--self->idle_count]);
    twite_fft_plan_destroy(self->plan);
    free(self);
}

static void destroy_capsule(PyObject *capsule) {
    destroy(PyCapsule_GetPointer(capsule, capsule_name));
}

static PyObject *create(const twite_fft_options *options, size_t threads, const Py_buffer *source,
                        const Py_buffer *target) {
    transform *self = calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    self->threads = threads;
    self->batch = options->batch;
    self->source = layout_of(source);
    self->target = layout_of(target);
    self->info.size = sizeof self->info;
    PyThreadState *state = PyEval_SaveThread();
    twite_status status = twite_fft_plan_create(options, &self->plan);
    if (status == TWITE_OK)
        status = twite_fft_plan_describe(self->plan, &self->info);
    if (status == TWITE_OK)
        status = twite_fft_workspace_create(self->plan, threads, &self->idle[self->idle_count++]);
    PyEval_RestoreThread(state);
    PyObject *capsule =
        status == TWITE_OK ? PyCapsule_New(self, capsule_name, destroy_capsule) : tw_raise(status);
    if (!capsule)
        destroy(self);
    return capsule;
}

/* Dimension i of the plan is dimension order[i] of the arrays. */
static PyObject *plan_in_order(twite_fft_options options, size_t threads, const Py_buffer *source,
                               const Py_buffer *target, const unsigned char *order) {
    if ((size_t)source->ndim != options.rank || (size_t)target->ndim != options.rank)
        return PyErr_Format(PyExc_ValueError, "the arrays need %zu dimensions", options.rank);
    const Py_buffer *signal = options.inverse ? target : source;
    const Py_buffer *bins = options.inverse ? source : target;
    size_t shape[TWITE_FFT_MAX_RANK];
    ptrdiff_t input_strides[TWITE_FFT_MAX_RANK];
    ptrdiff_t output_strides[TWITE_FFT_MAX_RANK];
    for (size_t i = 0; i < options.rank; i++) {
        shape[i] = (size_t)signal->shape[order[i]];
        input_strides[i] = source->strides[order[i]] / source->itemsize;
        output_strides[i] = target->strides[order[i]] / target->itemsize;
    }
    options.shape = shape;
    options.input_strides = input_strides;
    options.output_strides = output_strides;
    options.real = signal->itemsize < bins->itemsize;
    size_t number_bytes = (size_t)bins->itemsize / (options.kinds ? 1 : 2);
    options.precision = number_bytes == sizeof(double) ? TWITE_F64 : TWITE_F32;
    return create(&options, threads, source, target);
}

static PyObject *fft_plan(PyObject *Py_UNUSED(module), PyObject *arguments) {
    twite_fft_options options = {.size = sizeof options};
    Py_buffer source;
    Py_buffer target;
    PyObject *order = NULL;
    Py_ssize_t threads = 0;
    twite_fft_kind kinds[TWITE_FFT_MAX_RANK];
    if (!PyArg_ParseTuple(arguments, "O&O&Snpiiin", tw_strided_source, &source, tw_strided_target,
                          &target, &order, &options.batch_rank, &options.inverse, &options.norm,
                          kinds, &options.orthogonalize, &threads))
        return NULL;
    for (size_t i = 1; i < TWITE_FFT_MAX_RANK; i++)
        kinds[i] = kinds[0];
    options.kinds = kinds[0] ? kinds : NULL;
    options.rank = (size_t)PyBytes_Size(order);
    PyObject *capsule = plan_in_order(options, (size_t)threads, &source, &target,
                                      (const unsigned char *)PyBytes_AsString(order));
    PyBuffer_Release(&source);
    PyBuffer_Release(&target);
    return capsule;
}

static PyObject *fixed_plan(PyObject *Py_UNUSED(module), PyObject *arguments) {
    twite_fft_options options = {.size = sizeof options, .precision = TWITE_Q15};
    Py_buffer source;
    Py_buffer target;
    Py_ssize_t threads = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&nnppin", tw_strided_source, &source, tw_strided_target,
                          &target, &options.length, &options.batch, &options.real, &options.inverse,
                          &options.norm, &threads))
        return NULL;
    options.int8_input = source.itemsize == 1;
    PyObject *capsule = create(&options, (size_t)threads, &source, &target);
    PyBuffer_Release(&source);
    PyBuffer_Release(&target);
    if (!capsule)
        return NULL;
    const transform *self = PyCapsule_GetPointer(capsule, capsule_name);
    return Py_BuildValue("Nnn", capsule, self->info.input_blocks, self->info.output_blocks);
}

typedef struct arrays {
    Py_buffer source, target;
    Py_buffer source_exponents, target_exponents; /* In fixed point. */
} arrays;

static bool holds_exponents(const Py_buffer *view, size_t count) {
    return !view->buf ||
           ((size_t)view->len == count * sizeof(int16_t) && PyBuffer_IsContiguous(view, 'C'));
}

static twite_status execute(const transform *self, twite_fft_workspace *workspace,
                            const arrays *given) {
    if (self->batch > 0)
        return twite_fft_execute_fixed(self->plan, workspace, given->source.buf,
                                       given->source_exponents.buf, given->target.buf,
                                       given->target_exponents.buf);
    return twite_fft_execute(self->plan, workspace, given->source.buf, given->target.buf);
}

static twite_status execute_watched(const transform *self, twite_fft_workspace *workspace,
                                    const arrays *given, tw_watch watch) {
    twite_status status = tw_fft_workspace_watch(self->plan, workspace, watch);
    if (status != TWITE_OK)
        return status;
    status = execute(self, workspace, given);
    tw_fft_workspace_watch(self->plan, workspace, (tw_watch){0});
    return status;
}

static PyObject *run(transform *self, const arrays *given) {
    if (!has_layout(&given->source, &self->source) || !has_layout(&given->target, &self->target) ||
        !holds_exponents(&given->source_exponents, self->batch * self->info.input_blocks) ||
        !holds_exponents(&given->target_exponents, self->batch * self->info.output_blocks))
        return PyErr_Format(PyExc_ValueError, "the plan was made for other arrays");
    twite_fft_workspace *workspace = self->idle_count > 0 ? self->idle[--self->idle_count] : NULL;
    tw_call call;
    tw_watch watch = tw_call_begin(&call);
    twite_status status =
        workspace ? TWITE_OK : twite_fft_workspace_create(self->plan, self->threads, &workspace);
    if (status == TWITE_OK)
        status = given->target.len < WATCHED_BYTES ? execute(self, workspace, given)
                                                   : execute_watched(self, workspace, given, watch);
    bool completed = tw_call_end(&call);
    if (workspace && self->idle_count < MOST_IDLE_WORKSPACES)
        self->idle[self->idle_count++] = workspace;
    else
        twite_fft_workspace_destroy(workspace);
    return completed ? tw_none_or_raise(status) : NULL;
}

/* It takes its arguments apart itself, since a short transform is quicker than a parser. */
static PyObject *fft_execute(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                             Py_ssize_t count) {
    if (count != 3 && count != 5)
        return PyErr_Format(PyExc_TypeError, "fft_execute takes 3 or 5 arguments");
    transform *self = PyCapsule_GetPointer(arguments[0], capsule_name);
    arrays given = {0};
    bool ready = self && tw_strided_source(arguments[1], &given.source) &&
                 tw_strided_target(arguments[2], &given.target) &&
                 (count == 3 || (tw_strided_source(arguments[3], &given.source_exponents) &&
                                 tw_strided_target(arguments[4], &given.target_exponents)));
    PyObject *result = ready ? run(self, &given) : NULL;
    PyBuffer_Release(&given.source);
    PyBuffer_Release(&given.target);
    PyBuffer_Release(&given.source_exponents);
    PyBuffer_Release(&given.target_exponents);
    return result;
}

PyMethodDef tw_fft_methods[] = {
    {"fft_plan", fft_plan, METH_VARARGS, NULL},
    {"fixed_plan", fixed_plan, METH_VARARGS, NULL},
    {"fft_execute", (PyCFunction)(void (*)(void))fft_execute, METH_FASTCALL, NULL},
    {0}};
