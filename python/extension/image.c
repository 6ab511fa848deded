#include "module.h"

#include "call.h"
#include "image/pipeline.h"
#include "twite/image.h"

enum { MOST_STEPS = 2 };

static const char capsule_name[] = "twite.pipeline";

static void destroy_capsule(PyObject *capsule) {
    twite_pipeline_destroy(PyCapsule_GetPointer(capsule, capsule_name));
}

/* From a tuple of the fields in their order, but for `full_scale`. */
static int read_step(PyObject *fields, void *target) {
    twite_image_step *step = target;
    step->size = sizeof *step;
    return PyArg_ParseTuple(
        fields, "iidddpppindpddndnni", &step->operation, &step->type, &step->sigma, &step->low,
        &step->high, &step->l2, &step->blur, &step->one_hop, &step->measure, &step->block, &step->k,
        &step->gaussian_window, &step->quality, &step->distance, &step->max_corners, &step->sigma_y,
        &step->taps, &step->taps_y, &step->border);
}

static PyObject *pipeline_create(PyObject *Py_UNUSED(module), PyObject *arguments) {
    twite_image_step steps[MOST_STEPS] = {0};
    twite_pipeline_options options = {.size = sizeof options, .steps = steps};
    if (!PyArg_ParseTuple(arguments, "nnninO&|O&", &options.height, &options.width,
                          &options.channels, &options.type, &options.threads, read_step, &steps[0],
                          read_step, &steps[1]))
        return NULL;
    options.step_count = steps[1].size > 0 ? 2 : 1;
    twite_pipeline *pipeline = NULL;
    twite_pipeline_info info = {.size = sizeof info};
    PyThreadState *state = PyEval_SaveThread();
    twite_status status = twite_pipeline_create(&options, &pipeline);
    if (status == TWITE_OK)
        status = twite_pipeline_describe(pipeline, &info);
    PyEval_RestoreThread(state);
    PyObject *capsule = status == TWITE_OK ? PyCapsule_New(pipeline, capsule_name, destroy_capsule)
                                           : tw_raise(status);
    if (capsule)
        return Py_BuildValue("Nin", capsule, info.type, info.memory);
    twite_pipeline_destroy(pipeline);
    return NULL;
}

/* A third dimension holds packed channels. The library refuses the empty view of any other rank. */
static twite_image image_of(const Py_buffer *view, twite_pixel_type type) {
    if (view->ndim != 2 && view->ndim != 3)
        return (twite_image){0};
    return (twite_image){view->buf, (size_t)view->shape[1], (size_t)view->shape[0],
                         type,      view->strides[0],       view->strides[1]};
}

static PyObject *corners_of(const twite_pipeline *pipeline) {
    const twite_corner *corners = NULL;
    size_t count = 0;
    twite_status status = twite_pipeline_corners(pipeline, &corners, &count);
    if (status != TWITE_OK)
        return tw_raise(status);
    return PyBytes_FromStringAndSize((const char *)corners, (Py_ssize_t)(count * sizeof *corners));
}

static PyObject *run(twite_pipeline *pipeline, const twite_image *source,
                     const twite_image *target) {
    tw_call call;
    tw_pipeline_watch(pipeline, tw_call_begin(&call));
    twite_status status = twite_pipeline_run(pipeline, source, target);
    tw_pipeline_watch(pipeline, (tw_watch){0});
    if (!tw_call_end(&call))
        return NULL;
    return status == TWITE_OK && !target ? corners_of(pipeline) : tw_none_or_raise(status);
}

/* The mask is the pipeline's only for this run. */
static PyObject *run_masked(twite_pipeline *pipeline, const twite_image *source,
                            const twite_image *mask) {
    twite_status status = twite_pipeline_mask(pipeline, mask);
    PyObject *corners = status == TWITE_OK ? run(pipeline, source, NULL) : tw_raise(status);
    twite_pipeline_mask(pipeline, NULL);
    return corners;
}

static PyObject *pipeline_corners(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule = NULL;
    Py_buffer source;
    Py_buffer mask = {0};
    twite_pixel_type type = TWITE_PIXEL_DEFAULT;
    if (!PyArg_ParseTuple(arguments, "OO&i|O&", &capsule, tw_strided_source, &source, &type,
                          tw_strided_source, &mask))
        return NULL;
    twite_pipeline *pipeline = PyCapsule_GetPointer(capsule, capsule_name);
    twite_image from = image_of(&source, type);
    twite_image wanted = image_of(&mask, TWITE_PIXEL_U8);
    PyObject *result = pipeline ? run_masked(pipeline, &from, mask.obj ? &wanted : NULL) : NULL;
    PyBuffer_Release(&source);
    PyBuffer_Release(&mask);
    return result;
}

static PyObject *pipeline_run(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule = NULL;
    Py_buffer source;
    Py_buffer target;
    twite_pixel_type source_type = TWITE_PIXEL_DEFAULT;
    twite_pixel_type target_type = TWITE_PIXEL_DEFAULT;
    if (!PyArg_ParseTuple(arguments, "OO&iO&i", &capsule, tw_strided_source, &source, &source_type,
                          tw_strided_target, &target, &target_type))
        return NULL;
    twite_pipeline *pipeline = PyCapsule_GetPointer(capsule, capsule_name);
    twite_image from = image_of(&source, source_type);
    twite_image to = image_of(&target, target_type);
    PyObject *result = pipeline ? run(pipeline, &from, &to) : NULL;
    PyBuffer_Release(&source);
    PyBuffer_Release(&target);
    return result;
}

PyMethodDef tw_image_methods[] = {{"pipeline_create", pipeline_create, METH_VARARGS, NULL},
                                  {"pipeline_run", pipeline_run, METH_VARARGS, NULL},
                                  {"pipeline_corners", pipeline_corners, METH_VARARGS, NULL},
                                  {0}};
