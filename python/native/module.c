/* sfumato._native: the C API, function for function, with the GIL released and statuses turned into
 * exceptions. Sizes, points and rectangles are in array order. _native.pyi has the signatures. */
#include "module.h"
#include "params.h"
#include "views.h"

#include <string.h>
#include <time.h>

#define CONTEXT_CAPSULE "sfumato.context"
#define PLAN_CAPSULE "sfumato.plan"

/* Looking for a signal takes the GIL, which can cost 5 ms while other threads run Python. */
#define SIGNAL_INTERVAL_SECONDS 0.1

typedef struct module_state {
    PyObject *device_error;
} module_state;

bool py_succeeded(PyObject *module, sfu_status status, const sfu_error *error) {
    if (status == SFU_OK)
        return true;
    if (status == SFU_ERROR_CANCELLED) /* a signal handler has raised its own exception */
        return false;
    const module_state *state = PyModule_GetState(module);
    PyObject *kind = status == SFU_ERROR_MEMORY   ? PyExc_MemoryError
                     : status == SFU_ERROR_DEVICE ? state->device_error
                                                  : PyExc_ValueError;
    PyErr_Format(kind, "%s", error->message);
    return false;
}

static PyObject *none_if(bool done) {
    return done ? Py_NewRef(Py_None) : NULL;
}

/* ---- Tables, devices and contexts ---- */

static PyObject *version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    return PyUnicode_FromString(sfu_version());
}

static PyObject *filters(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    PyObject *tables = PyDict_New();
    const sfu_filter_info *info;
    for (size_t i = 0; tables && (info = sfu_filter_at(i)) != NULL; i++) {
        PyObject *table = py_params_table(info->name);
        if (!table || PyDict_SetItemString(tables, info->name, table) < 0)
            Py_CLEAR(tables);
        Py_XDECREF(table);
    }
    return tables;
}

static PyObject *inputs(PyObject *Py_UNUSED(module), PyObject *name) {
    const char *filter = PyUnicode_AsUTF8AndSize(name, NULL);
    return filter ? py_inputs_table(filter) : NULL;
}

typedef struct device_list {
    PyThreadState *thread;
    PyObject *names; /* NULL once an exception is set */
} device_list;

static void append_device(void *user, const sfu_device_info *info) {
    device_list *list = user;
    if (!list->names || !info->usable)
        return;
    PyEval_RestoreThread(list->thread);
    PyObject *name = PyUnicode_FromString(info->name);
    if (!name || PyList_Append(list->names, name) < 0)
        Py_CLEAR(list->names);
    Py_XDECREF(name);
    list->thread = PyEval_SaveThread();
}

/* Starting the GPUs' drivers can take seconds. */
static PyObject *devices(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    device_list list = {.names = PyList_New(0)};
    list.thread = PyEval_SaveThread();
    sfu_devices(append_device, &list);
    PyEval_RestoreThread(list.thread);
    return list.names;
}

static void destroy_context(PyObject *capsule) {
    sfu_context *context = PyCapsule_GetPointer(capsule, CONTEXT_CAPSULE);
    PyThreadState *thread = PyEval_SaveThread();
    sfu_context_destroy(context);
    PyEval_RestoreThread(thread);
}

static PyObject *create_context(PyObject *module, PyObject *args) {
    sfu_context_params params = {.struct_size = sizeof params};
    if (!PyArg_ParseTuple(args, "sii", &params.device, &params.threads, &params.block_size))
        return NULL;
    sfu_context *context;
    sfu_error error;
    PyThreadState *thread = PyEval_SaveThread();
    sfu_status status = sfu_context_create(&params, &context, &error);
    PyEval_RestoreThread(thread);
    if (!py_succeeded(module, status, &error))
        return NULL;
    PyObject *capsule = PyCapsule_New(context, CONTEXT_CAPSULE, destroy_context);
    if (!capsule)
        sfu_context_destroy(context);
    return capsule;
}

/* Converters for "O&". */
int py_to_context(PyObject *capsule, void *context) {
    return (*(sfu_context **)context = PyCapsule_GetPointer(capsule, CONTEXT_CAPSULE)) != NULL;
}

static int to_plan(PyObject *capsule, void *plan) {
    return (*(sfu_plan **)plan = PyCapsule_GetPointer(capsule, PLAN_CAPSULE)) != NULL;
}

/* ---- Plans ---- */

/* On a GPU this waits for the device, whose queue may even hold a callback that needs the GIL. On
 * the CPU it is quicker than getting the GIL back. */
static void destroy_plan(PyObject *capsule) {
    sfu_plan *plan = PyCapsule_GetPointer(capsule, PLAN_CAPSULE);
    PyObject *owner = PyCapsule_GetContext(capsule);
    const char *device = sfu_context_device(PyCapsule_GetPointer(owner, CONTEXT_CAPSULE));
    PyThreadState *thread = strncmp(device, "cpu", 3) != 0 ? PyEval_SaveThread() : NULL;
    sfu_plan_destroy(plan);
    if (thread)
        PyEval_RestoreThread(thread);
    Py_DECREF(owner);
}

/* The capsule keeps its context alive. */
static PyObject *wrap_plan(sfu_plan *plan, PyObject *context) {
    PyObject *capsule = PyCapsule_New(plan, PLAN_CAPSULE, destroy_plan);
    if (!capsule) {
        sfu_plan_destroy(plan);
        return NULL;
    }
    PyCapsule_SetContext(capsule, Py_NewRef(context));
    sfu_size size = sfu_plan_output_size(plan);
    return Py_BuildValue("N(ii)", capsule, size.height, size.width);
}

static PyObject *create_plan(PyObject *module, PyObject *args) {
    PyObject *owner, *keywords;
    sfu_context *context;
    const char *filter;
    long long height, width, channels;
    sfu_image like = {0};
    int32_t out_type;
    if (!PyArg_ParseTuple(args, "OsO!(LLL)iii", &owner, &filter, &PyDict_Type, &keywords, &height,
                          &width, &channels, &like.alpha, &like.type, &out_type) ||
        !py_to_context(owner, &context) ||
        !py_image_set_shape(&like, (int64_t[]){height, width, channels}))
        return NULL;
    py_params params = {0};
    sfu_plan *plan = NULL;
    bool done = py_params_open(&params, filter, keywords);
    if (done) {
        sfu_error error;
        PyThreadState *thread = PyEval_SaveThread();
        sfu_status status =
            sfu_plan_create(context, filter, params.fields, &like, out_type, &plan, &error);
        PyEval_RestoreThread(thread);
        done = py_succeeded(module, status, &error);
    }
    py_params_close(&params);
    return done ? wrap_plan(plan, owner) : NULL;
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *capsule) {
    sfu_plan *plan;
    return to_plan(capsule, &plan) ? PyUnicode_FromString(sfu_plan_describe(plan)) : NULL;
}

static PyObject *input_rect(PyObject *Py_UNUSED(module), PyObject *args) {
    sfu_plan *plan;
    sfu_rect rect;
    if (!PyArg_ParseTuple(args, "O&(iiii)", to_plan, &plan, &rect.y, &rect.x, &rect.height,
                          &rect.width))
        return NULL;
    rect = sfu_plan_input_rect(plan, rect);
    return Py_BuildValue("iiii", rect.y, rect.x, rect.height, rect.width);
}

/* ---- Runs ---- */

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

py_signal_watch py_watch_start(void) {
    return (py_signal_watch){.last_look = seconds_now()};
}

int py_look_for_signals(void *user, double Py_UNUSED(fraction)) {
    py_signal_watch *watch = user;
    if (seconds_now() - watch->last_look < SIGNAL_INTERVAL_SECONDS)
        return 0;
    PyEval_RestoreThread(watch->thread);
    bool raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    watch->thread = PyEval_SaveThread();
    watch->last_look = seconds_now();
    return raised;
}

/* Opens the objects that are not None. The last is the one written to. */
static bool open_views(py_view *views, PyObject *const *objects, int count) {
    for (int i = 0; i < count; i++)
        if (objects[i] != Py_None && !py_view_open(&views[i], objects[i], i == count - 1))
            return false;
    return true;
}

static void close_views(py_view *views, int count) {
    for (int i = 0; i < count; i++)
        py_view_close(&views[i]);
}

static const sfu_image *image_if_open(const py_view *view) {
    return view->image.type ? &view->image : NULL;
}

/* No filter's table lists more other inputs. */
enum { MAX_INPUTS = 3 };

static bool check_input_count(PyObject *inputs) {
    if (PyTuple_Size(inputs) > MAX_INPUTS)
        PyErr_SetString(PyExc_ValueError, "too many inputs");
    return !PyErr_Occurred();
}

/* `tuple` holds a pair for each input: an array or None, and its origin. */
static bool open_run_inputs(PyObject *tuple, py_view views[], sfu_input inputs[]) {
    if (!check_input_count(tuple))
        return false;
    for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); i++) {
        PyObject *array;
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "(O(ii))", &array, &inputs[i].origin.y,
                         &inputs[i].origin.x) ||
            (array != Py_None && !py_view_open(&views[i], array, false)))
            return false;
    }
    return true;
}

/* `tuple` holds a pair for each input: an array, a name or None, and the array for the result or
 * None. Each input takes two views. */
static bool open_raw_inputs(PyObject *tuple, py_view views[], sfu_raw_input inputs[]) {
    if (!check_input_count(tuple))
        return false;
    for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); i++, views += 2) {
        PyObject *pair[2];
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "(OO)", &pair[0], &pair[1]))
            return false;
        if (PyUnicode_Check(pair[0])) {
            inputs[i].built_in = PyUnicode_AsUTF8AndSize(pair[0], NULL);
            pair[0] = Py_None;
        }
        if (PyErr_Occurred() || !open_views(views, pair, 2))
            return false;
        inputs[i].image = image_if_open(&views[0]);
        inputs[i].prepared = image_if_open(&views[1]);
    }
    return true;
}

/* A run's views. The other inputs come first, and the destination last. */
enum { SOURCE = MAX_INPUTS, MASK, DESTINATION, RUN_VIEWS };

/* The run of one image of a stack, with all that it points to. */
typedef struct member {
    sfu_run_params run;
    sfu_image images[RUN_VIEWS];
    sfu_input inputs[MAX_INPUTS];
} member;

/* `common` has the origins and the stream. */
static void select_member(py_view views[RUN_VIEWS], const sfu_run_params *common, int64_t index,
                          member *selected) {
    const sfu_image *images[RUN_VIEWS] = {0};
    for (int i = 0; i < RUN_VIEWS; i++) {
        if (image_if_open(&views[i])) {
            py_view_select(&views[i], index);
            selected->images[i] = views[i].image;
            images[i] = &selected->images[i];
        }
    }
    for (int i = 0; i < MAX_INPUTS; i++)
        selected->inputs[i] = (sfu_input){images[i], common->inputs[i].origin};
    selected->run = *common;
    selected->run.source = images[SOURCE];
    selected->run.mask = images[MASK];
    selected->run.destination = images[DESTINATION];
    selected->run.inputs = selected->inputs;
}

/* A long stack goes to the library in parts of this many images. */
enum { MOST_MEMBERS = 1024 };

static bool run_stack(PyObject *module, const sfu_plan *plan, py_view views[RUN_VIEWS],
                      const sfu_run_params *common) {
    int64_t count = py_view_count(&views[DESTINATION]);
    member *members = PyMem_New(member, count < MOST_MEMBERS ? (size_t)count : MOST_MEMBERS);
    if (!members) {
        PyErr_NoMemory();
        return false;
    }
    py_signal_watch watch = py_watch_start();
    watch.thread = PyEval_SaveThread();
    sfu_error error;
    sfu_status status = SFU_OK;
    for (int64_t next = 0; next < count && status == SFU_OK;) {
        const sfu_run_params *runs[MOST_MEMBERS];
        size_t taken = 0;
        for (; taken < MOST_MEMBERS && next < count; taken++, next++) {
            select_member(views, common, next, &members[taken]);
            runs[taken] = &members[taken].run;
        }
        status = sfu_plan_run_many(plan, runs, taken, py_look_for_signals, &watch, &error);
    }
    PyEval_RestoreThread(watch.thread);
    PyMem_Free(members);
    return !PyErr_Occurred() && py_succeeded(module, status, &error);
}

/* The arrays may be stacks of one shape, (..., height, width, channels). */
static PyObject *run(PyObject *module, PyObject *args) {
    PyObject *objects[RUN_VIEWS], *others, *stream;
    py_view views[RUN_VIEWS] = {0};
    sfu_input inputs[MAX_INPUTS] = {0};
    sfu_image *source = &views[SOURCE].image, *destination = &views[DESTINATION].image;
    sfu_plan *plan;
    sfu_run_params common = {.struct_size = sizeof common, .inputs = inputs};
    if (!PyArg_ParseTuple(args, "O&iiOO!OO(ii)(ii)(ii)O!", to_plan, &plan, &source->order,
                          &source->alpha, &objects[SOURCE], &PyTuple_Type, &others, &objects[MASK],
                          &objects[DESTINATION], &common.source_origin.y, &common.source_origin.x,
                          &common.mask_origin.y, &common.mask_origin.x,
                          &common.destination_origin.y, &common.destination_origin.x, &PyLong_Type,
                          &stream))
        return NULL;
    destination->order = source->order;
    destination->alpha = source->alpha;
    common.input_count = (size_t)PyTuple_Size(others);
    common.stream = PyLong_AsVoidPtr(stream);
    for (int i = 0; i < RUN_VIEWS; i++)
        views[i].may_be_stack = true;
    bool done = open_views(&views[SOURCE], &objects[SOURCE], RUN_VIEWS - SOURCE) &&
                open_run_inputs(others, views, inputs) && run_stack(module, plan, views, &common);
    close_views(views, RUN_VIEWS);
    return none_if(done);
}

static PyObject *prepare_inputs(PyObject *module, PyObject *args) {
    PyObject *keywords, *source, *others;
    py_view image = {0}, views[2 * MAX_INPUTS] = {0};
    sfu_raw_input inputs[MAX_INPUTS] = {0};
    sfu_context *context;
    const char *filter;
    if (!PyArg_ParseTuple(args, "O&sO!iiOO!", py_to_context, &context, &filter, &PyDict_Type,
                          &keywords, &image.image.order, &image.image.alpha, &source, &PyTuple_Type,
                          &others))
        return NULL;
    py_params params = {0};
    bool done = py_params_open(&params, filter, keywords) && py_view_open(&image, source, false) &&
                open_raw_inputs(others, views, inputs);
    if (done) {
        size_t count = (size_t)PyTuple_Size(others);
        sfu_error error;
        PyThreadState *thread = PyEval_SaveThread();
        sfu_status status = sfu_inputs_prepare(context, filter, params.fields, &image.image, inputs,
                                               count, NULL, &error);
        PyEval_RestoreThread(thread);
        done = py_succeeded(module, status, &error);
    }
    py_view_close(&image);
    close_views(views, 2 * MAX_INPUTS);
    py_params_close(&params);
    return none_if(done);
}

static PyObject *resize_mask(PyObject *module, PyObject *args) {
    enum { GIVEN, RESIZED, COUNT };
    PyObject *objects[COUNT];
    py_view views[COUNT] = {0};
    sfu_size size;
    sfu_point origin;
    if (!PyArg_ParseTuple(args, "O(ii)(ii)O", &objects[GIVEN], &size.height, &size.width, &origin.y,
                          &origin.x, &objects[RESIZED]))
        return NULL;
    bool done = open_views(views, objects, COUNT);
    if (done) {
        sfu_error error;
        PyThreadState *thread = PyEval_SaveThread();
        sfu_status status =
            sfu_mask_resize(&views[GIVEN].image, size, origin, &views[RESIZED].image, &error);
        PyEval_RestoreThread(thread);
        done = py_succeeded(module, status, &error);
    }
    close_views(views, COUNT);
    return none_if(done);
}

static PyObject *check_aspect(PyObject *module, PyObject *args) {
    const char *noun;
    sfu_size given, size;
    if (!PyArg_ParseTuple(args, "s(ii)(ii)", &noun, &given.height, &given.width, &size.height,
                          &size.width))
        return NULL;
    sfu_error error;
    return none_if(py_succeeded(module, sfu_aspect_check(noun, given, size, &error), &error));
}

/* ---- The module ---- */

static int start_module(PyObject *module) {
    module_state *state = PyModule_GetState(module);
    state->device_error = PyErr_NewExceptionWithDoc(
        "sfumato.DeviceError", "The device is missing, failed, or cannot do what was asked.",
        PyExc_RuntimeError, NULL);
    return PyModule_AddObjectRef(module, "DeviceError", state->device_error);
}

static void free_module(void *module) {
    module_state *state = PyModule_GetState(module);
    Py_CLEAR(state->device_error);
}

static PyMethodDef methods[] = {
    {"version", version, METH_NOARGS, NULL},
    {"filters", filters, METH_NOARGS, NULL},
    {"inputs", inputs, METH_O, NULL},
    {"devices", devices, METH_NOARGS, NULL},
    {"create_context", create_context, METH_VARARGS, NULL},
    {"create_plan", create_plan, METH_VARARGS, NULL},
    {"describe", describe, METH_O, NULL},
    {"input_rect", input_rect, METH_VARARGS, NULL},
    {"run", run, METH_VARARGS, NULL},
    {"prepare_inputs", prepare_inputs, METH_VARARGS, NULL},
    {"check_aspect", check_aspect, METH_VARARGS, NULL},
    {"resize_mask", resize_mask, METH_VARARGS, NULL},
    {"create_volume_plan", py_create_volume_plan, METH_VARARGS, NULL},
    {"input_cuboid", py_input_cuboid, METH_VARARGS, NULL},
    {"run_volume", py_run_volume, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)start_module}, {0, NULL}};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "sfumato._native",
    .m_size = sizeof(module_state),
    .m_methods = methods,
    .m_slots = slots,
    .m_free = free_module,
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    return PyModuleDef_Init(&definition);
}
