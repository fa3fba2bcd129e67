#include "params.h"

#include <math.h>
#include <string.h>

/* A keyword argument, and the row of the table that it names. */
typedef struct argument {
    PyObject *keyword, *value;
    const sfu_param_info *info;
} argument;

static bool refuse(const argument *arg, PyObject *kind, const char *wanted) {
    PyErr_Clear();
    PyErr_Format(kind, "%U must be %s, not %R", arg->keyword, wanted, arg->value);
    return false;
}

static bool read_double(PyObject *object, double *value) {
    *value = PyFloat_AsDouble(object);
    if (*value != -1 || !PyErr_Occurred())
        return true;
    if (!PyErr_ExceptionMatches(PyExc_OverflowError))
        return false;
    PyErr_Clear();
    *value = INFINITY; /* which the library refuses, naming the limit */
    return true;
}

static bool read_doubles(PyObject *sequence, Py_ssize_t count, double *values) {
    if (PySequence_Size(sequence) != count)
        return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = PySequence_GetItem(sequence, i);
        bool is_number = item && read_double(item, &values[i]);
        Py_XDECREF(item);
        if (!is_number)
            return false;
    }
    return true;
}

static bool set_number(const argument *arg, sfu_number *number) {
    number->is_set = 1;
    return read_double(arg->value, &number->value) || refuse(arg, PyExc_TypeError, "a number");
}

static bool set_pair(const argument *arg, sfu_pair *pair) {
    double yx[2];
    if (PySequence_Check(arg->value) && PySequence_Size(arg->value) >= 0) {
        if (!read_doubles(arg->value, 2, yx))
            return refuse(arg, PyExc_ValueError,
                          "a number or a (y, x) pair, unless axes= names three axes");
    } else {
        PyErr_Clear(); /* an array without axes is a sequence without a size */
        if (!read_double(arg->value, &yx[0]))
            return refuse(arg, PyExc_TypeError, "a number or a (y, x) pair");
        yx[1] = yx[0];
    }
    *pair = (sfu_pair)SFU_SET_XY(yx[1], yx[0]);
    return true;
}

static bool set_rect(const argument *arg, sfu_rect *rect) {
    double v[4];
    bool is_rect = read_doubles(arg->value, 4, v);
    for (int i = 0; is_rect && i < 4; i++)
        is_rect = fabs(v[i]) <= INT32_MAX && v[i] == floor(v[i]);
    /* To the library, an empty rectangle would mean everywhere. */
    if (!is_rect || v[2] < 1 || v[3] < 1)
        return refuse(arg, PyExc_ValueError, "(y, x, height, width) in whole pixels and not empty");
    *rect = (sfu_rect){(int32_t)v[1], (int32_t)v[0], (int32_t)v[3], (int32_t)v[2]};
    return true;
}

static bool set_rects(const argument *arg, sfu_rects *rects) {
    Py_ssize_t count = PyList_Size(arg->value);
    if (count < 0)
        return refuse(arg, PyExc_TypeError, "a list");
    sfu_rect *items = PyMem_Calloc((size_t)count, sizeof *items);
    if (!items) {
        PyErr_NoMemory();
        return false;
    }
    *rects = (sfu_rects){items, (size_t)count};
    for (Py_ssize_t i = 0; i < count; i++)
        if (!set_rect(&(argument){arg->keyword, PyList_GetItem(arg->value, i), arg->info},
                      &items[i]))
            return false;
    return true;
}

static PyObject *choices_dict(const sfu_choice *choices) {
    PyObject *dict = PyDict_New();
    for (const sfu_choice *choice = choices; dict && choice && choice->name; choice++) {
        PyObject *value = PyLong_FromLong(choice->value);
        if (!value || PyDict_SetItemString(dict, choice->name, value) < 0)
            Py_CLEAR(dict);
        Py_XDECREF(value);
    }
    return dict;
}

static bool set_choice(const argument *arg, int32_t *field) {
    bool is_text = PyUnicode_Check(arg->value);
    for (const sfu_choice *choice = arg->info->choices; is_text && choice->name; choice++) {
        if (PyUnicode_CompareWithASCIIString(arg->value, choice->name) == 0) {
            *field = choice->value;
            return true;
        }
    }
    PyObject *choices = choices_dict(arg->info->choices);
    PyObject *names = choices ? PyDict_Keys(choices) : NULL;
    if (names)
        PyErr_Format(is_text ? PyExc_ValueError : PyExc_TypeError, "%U must be one of %R, not %R",
                     arg->keyword, names, arg->value);
    Py_XDECREF(names);
    Py_XDECREF(choices);
    return false;
}

/* A (y, x) pair of borders sets two fields, of which the one for y has the next row of the table.
 */
static bool set_borders(const argument *arg, char *fields) {
    if (PySequence_Size(arg->value) != 2)
        return refuse(arg, PyExc_ValueError, "a name or a (y, x) pair of names");
    for (Py_ssize_t axis = 0; axis < 2; axis++) {
        argument one = {arg->keyword, PySequence_GetItem(arg->value, axis), arg->info + 1 - axis};
        bool is_set = one.value && set_choice(&one, (int32_t *)(fields + one.info->offset));
        Py_XDECREF(one.value);
        if (!is_set)
            return false;
    }
    return true;
}

static bool set_flag(const argument *arg, int32_t *field) {
    double value;
    if (!read_double(arg->value, &value) || (value != 0 && value != 1))
        return refuse(arg, PyExc_TypeError, "True or False");
    *field = value == 1;
    return true;
}

static bool set_weights(const argument *arg, sfu_weights *weights, py_view *view) {
    if (PyUnicode_Check(arg->value))
        return PyArg_Parse(arg->value, "s", &weights->name);
    if (!py_view_open(view, arg->value, false))
        return false;
    if (view->image.channels == 2 || view->image.channels == 4)
        view->image.alpha = SFU_ALPHA_STRAIGHT;
    weights->image = &view->image;
    return true;
}

static bool is_tuple_or_list(PyObject *value) {
    return PyTuple_Check(value) || PyList_Check(value);
}

static bool has_size(const char *filter) {
    const sfu_param_info *info;
    for (size_t i = 0; (info = sfu_param_at(filter, i)) != NULL; i++)
        if (strcmp(info->name, "size") == 0)
            return true;
    return false;
}

static bool set_field(py_params *params, const argument *arg) {
    void *field = (char *)params->fields + arg->info->offset;
    switch (arg->info->kind) {
    case SFU_PARAM_NUMBER:
        if (strcmp(arg->info->name, "radius") == 0 && is_tuple_or_list(arg->value) &&
            has_size(params->filter))
            return refuse(arg, PyExc_TypeError, "a number (size= takes one for each axis)");
        return set_number(arg, field);
    case SFU_PARAM_PAIR:
        return set_pair(arg, field);
    case SFU_PARAM_CHOICE:
        if (strcmp(arg->info->name, "border") == 0 && is_tuple_or_list(arg->value))
            return set_borders(arg, params->fields);
        return set_choice(arg, field);
    case SFU_PARAM_FLAG:
        return set_flag(arg, field);
    case SFU_PARAM_WEIGHTS:
        return set_weights(arg, field, &params->weights);
    case SFU_PARAM_RECTS:
        return set_rects(arg, field);
    default:
        return set_rect(arg, field);
    }
}

static bool spells(const char *keyword, const char *option) {
    for (; *option; keyword++, option++)
        if (*keyword != (*option == '-' ? '_' : *option))
            return false;
    return !*keyword;
}

static const sfu_param_info *find_param(const char *filter, PyObject *keyword) {
    const char *name = PyUnicode_AsUTF8AndSize(keyword, NULL);
    if (!name)
        return NULL;
    const sfu_param_info *info;
    for (size_t i = 0; (info = sfu_param_at(filter, i)) != NULL; i++)
        if (spells(name, info->name))
            return info;
    PyErr_Format(PyExc_TypeError, "%s takes no %R", filter, keyword);
    return NULL;
}

bool py_params_open(py_params *params, const char *filter, PyObject *keywords) {
    const sfu_filter_info *info = sfu_filter_find(filter);
    if (!info) {
        PyErr_Format(PyExc_ValueError, "there is no filter '%s'", filter);
        return false;
    }
    params->filter = info->name;
    params->fields = PyMem_Calloc(1, info->params_size);
    if (!params->fields) {
        PyErr_NoMemory();
        return false;
    }
    memcpy(params->fields, &info->params_size, sizeof info->params_size);
    argument arg;
    for (Py_ssize_t position = 0; PyDict_Next(keywords, &position, &arg.keyword, &arg.value);) {
        if (arg.value == Py_None)
            continue;
        arg.info = find_param(filter, arg.keyword);
        if (!arg.info || !set_field(params, &arg))
            return false;
    }
    return true;
}

void py_params_close(py_params *params) {
    py_view_close(&params->weights);
    const sfu_param_info *info;
    for (size_t i = 0; params->fields && (info = sfu_param_at(params->filter, i)); i++)
        if (info->kind == SFU_PARAM_RECTS)
            PyMem_Free((void *)((sfu_rects *)((char *)params->fields + info->offset))->items);
    PyMem_Free(params->fields);
}

PyObject *py_params_table(const char *filter) {
    PyObject *rows = PyList_New(0);
    const sfu_param_info *info;
    for (size_t i = 0; rows && (info = sfu_param_at(filter, i)) != NULL; i++) {
        if (strcmp(info->name, "regions") == 0 || strcmp(info->name, "border-y") == 0)
            continue; /* `region` takes the whole list, and `border` a pair */
        PyObject *row = Py_BuildValue("{ss ss sz sd sN}", "name", info->name, "help", info->help,
                                      "default_text", info->default_text, "default_value",
                                      info->default_value, "choices", choices_dict(info->choices));
        if (!row || PyList_Append(rows, row) < 0)
            Py_CLEAR(rows);
        Py_XDECREF(row);
    }
    return rows;
}

PyObject *py_inputs_table(const char *filter) {
    static const char *const kinds[] = {
        [SFU_INPUT_COLOURS] = "colours", [SFU_INPUT_DEPTH] = "depth", [SFU_INPUT_MASK] = "mask"};
    PyObject *rows = PyList_New(0);
    const sfu_input_info *info;
    for (size_t i = 0; rows && (info = sfu_input_at(filter, i)) != NULL; i++) {
        PyObject *row = Py_BuildValue(
            "{ss ss sN sz ss si si si si}", "name", info->name, "help", info->help, "built_ins",
            choices_dict(info->built_ins), "default_text", info->default_text, "kind",
            kinds[info->kind], "channels", info->channels, "is_required", info->is_required,
            "needs_halo", info->needs_halo, "is_prepared", info->is_prepared);
        if (!row || PyList_Append(rows, row) < 0)
            Py_CLEAR(rows);
        Py_XDECREF(row);
    }
    return rows;
}
