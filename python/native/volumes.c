/* The functions of sfumato._native for volumes. */
#include "module.h"
#include "params.h"

#define PLAN_CAPSULE "sfumato.volume_plan"

static int to_plan(PyObject *capsule, void *plan) {
    return (*(sfu_volume_plan **)plan = PyCapsule_GetPointer(capsule, PLAN_CAPSULE)) != NULL;
}

/* A converter for "O&", from a number or None. */
static int to_number(PyObject *object, void *number) {
    if (object != Py_None)
        *(sfu_number *)number = (sfu_number)SFU_SET(PyFloat_AsDouble(object));
    return !PyErr_Occurred();
}

/* Too many slices stay too many, for the library to refuse. */
static sfu_volume volume_of(const py_view *view) {
    return (sfu_volume){sizeof(sfu_volume),
                        view->slices > INT32_MAX ? INT32_MAX : (int32_t)view->slices,
                        view->slice_stride, view->image};
}

static void destroy_plan(PyObject *capsule) {
    sfu_volume_plan *plan = PyCapsule_GetPointer(capsule, PLAN_CAPSULE);
    PyObject *owner = PyCapsule_GetContext(capsule);
    PyThreadState *thread = PyEval_SaveThread();
    sfu_volume_plan_destroy(plan);
    PyEval_RestoreThread(thread);
    Py_DECREF(owner);
}

/* The capsule keeps its context alive. */
static PyObject *wrap_plan(sfu_volume_plan *plan, PyObject *context) {
    PyObject *capsule = PyCapsule_New(plan, PLAN_CAPSULE, destroy_plan);
    if (!capsule) {
        sfu_volume_plan_destroy(plan);
        return NULL;
    }
    PyCapsule_SetContext(capsule, Py_NewRef(context));
    return Py_BuildValue("Ns", capsule, sfu_volume_plan_describe(plan));
}

PyObject *py_create_volume_plan(PyObject *module, PyObject *args) {
    PyObject *owner, *keywords, *weights;
    sfu_context *context;
    const char *filter;
    sfu_z_params z = {.struct_size = sizeof z};
    long long slices, height, width, channels;
    py_view shape = {0}, kernel_view = {.is_volume = true};
    int32_t out_type;
    if (!PyArg_ParseTuple(args, "OsO!(O&O&O&O&O&iO)(LLLL)iii", &owner, &filter, &PyDict_Type,
                          &keywords, to_number, &z.sigma, to_number, &z.size, to_number, &z.anchor,
                          to_number, &z.order, to_number, &z.truncate, &z.border, &weights, &slices,
                          &height, &width, &channels, &shape.image.alpha, &shape.image.type,
                          &out_type) ||
        !py_to_context(owner, &context) ||
        !py_image_set_shape(&shape.image, (int64_t[]){height, width, channels}))
        return NULL;
    shape.slices = slices;
    py_params params = {0};
    sfu_volume_plan *plan = NULL;
    bool done = py_params_open(&params, filter, keywords) &&
                (weights == Py_None || py_view_open(&kernel_view, weights, false));
    if (done) {
        sfu_volume like = volume_of(&shape), kernel = volume_of(&kernel_view);
        z.kernel = weights == Py_None ? NULL : &kernel;
        sfu_error error;
        PyThreadState *thread = PyEval_SaveThread();
        sfu_status status = sfu_volume_plan_create(context, filter, params.fields, &z, &like,
                                                   out_type, &plan, &error);
        PyEval_RestoreThread(thread);
        done = py_succeeded(module, status, &error);
    }
    py_view_close(&kernel_view);
    py_params_close(&params);
    return done ? wrap_plan(plan, owner) : NULL;
}

PyObject *py_input_cuboid(PyObject *Py_UNUSED(module), PyObject *args) {
    sfu_volume_plan *plan;
    sfu_cuboid part;
    sfu_rect *rect = &part.rect;
    if (!PyArg_ParseTuple(args, "O&(iiiiii)", to_plan, &plan, &part.z, &rect->y, &rect->x,
                          &part.slices, &rect->height, &rect->width))
        return NULL;
    part = sfu_volume_plan_input(plan, part);
    return Py_BuildValue("iiiiii", part.z, rect->y, rect->x, part.slices, rect->height,
                         rect->width);
}

PyObject *py_run_volume(PyObject *module, PyObject *args) {
    PyObject *source_array, *destination_array, *stream;
    py_view from = {.is_volume = true, .may_be_stack = true}, to = from;
    sfu_volume_plan *plan;
    py_signal_watch watch = py_watch_start();
    sfu_volume_run_params run = {
        .struct_size = sizeof run, .progress = py_look_for_signals, .user = &watch};
    if (!PyArg_ParseTuple(args, "O&iiOO(iii)(iii)O!", to_plan, &plan, &from.image.order,
                          &from.image.alpha, &source_array, &destination_array, &run.source_z,
                          &run.source_origin.y, &run.source_origin.x, &run.destination_z,
                          &run.destination_origin.y, &run.destination_origin.x, &PyLong_Type,
                          &stream))
        return NULL;
    to.image.order = from.image.order;
    to.image.alpha = from.image.alpha;
    bool done =
        py_view_open(&from, source_array, false) && py_view_open(&to, destination_array, true);
    if (done) {
        sfu_volume source, destination;
        run.source = &source;
        run.destination = &destination;
        run.stream = PyLong_AsVoidPtr(stream);
        sfu_error error;
        watch.thread = PyEval_SaveThread();
        sfu_status status = SFU_OK;
        for (int64_t i = 0; i < py_view_count(&to) && status == SFU_OK; i++) {
            py_view_select(&from, i);
            py_view_select(&to, i);
            source = volume_of(&from);
            destination = volume_of(&to);
            status = py_look_for_signals(&watch, 0) ? SFU_ERROR_CANCELLED
                                                    : sfu_volume_plan_run(plan, &run, &error);
        }
        PyEval_RestoreThread(watch.thread);
        done = !PyErr_Occurred() && py_succeeded(module, status, &error);
    }
    py_view_close(&from);
    py_view_close(&to);
    return done ? Py_NewRef(Py_None) : NULL;
}
