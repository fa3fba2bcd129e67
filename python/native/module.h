/* What the files of sfumato._native's functions share. */
#ifndef SFU_PYTHON_MODULE_H
#define SFU_PYTHON_MODULE_H

#include "views.h"

/* Gives false with an exception set, unless the status is SFU_OK. */
bool py_succeeded(PyObject *module, sfu_status status, const sfu_error *error);

/* A converter for "O&", to sfu_context *. */
int py_to_context(PyObject *capsule, void *context);

/* The `user` of py_look_for_signals, an sfu_progress that cancels a run on Ctrl-C. */
typedef struct py_signal_watch {
    PyThreadState *thread; /* from PyEval_SaveThread */
    double last_look;
} py_signal_watch;

py_signal_watch py_watch_start(void);
int py_look_for_signals(void *user, double fraction);

PyObject *py_create_volume_plan(PyObject *module, PyObject *args);
PyObject *py_input_cuboid(PyObject *module, PyObject *args);
PyObject *py_run_volume(PyObject *module, PyObject *args);

#endif
