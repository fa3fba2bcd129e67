/* Keywords to parameter structs, through the library's tables. */
#ifndef SFU_PYTHON_PARAMS_H
#define SFU_PYTHON_PARAMS_H

#include "views.h"

/* Starts zeroed, and is closed whether or not it was opened. */
typedef struct py_params {
    const char *filter;
    void *fields;    /* the filter's struct */
    py_view weights; /* the kernel or aperture that it points to; no filter has both */
} py_params;

/* `keywords` is a dict that nothing changes while `params` is open. None leaves a default, and
 * pairs and rectangles are in array order. Gives false with an exception set. */
bool py_params_open(py_params *params, const char *filter, PyObject *keywords);

void py_params_close(py_params *params);

/* A list with a dict for each row of the filter's table. */
PyObject *py_params_table(const char *filter);

/* A list of dicts, one for each of the filter's other inputs. */
PyObject *py_inputs_table(const char *filter);

#endif
