/* Python arrays seen as sfu_image. */
#ifndef SFU_PYTHON_VIEWS_H
#define SFU_PYTHON_VIEWS_H

#include <Python.h>
#include <sfumato.h>
#include <stdbool.h>

/* Starts zeroed, and is closed whether or not it was opened. */
typedef struct py_view {
    sfu_image image;
    Py_buffer buffer;
    bool is_volume; /* set before opening: the first axis counts slices, and `image` is the first */
    int64_t slices, slice_stride;
} py_view;

/* `object` is (height, width) or (height, width, channels): a buffer, or a DLPack capsule. A
 * capsule is only borrowed, so its tensor lives exactly as long as the caller keeps it. Gives false
 * with an exception set. */
bool py_view_open(py_view *view, PyObject *object, bool writable);

void py_view_close(py_view *view);

/* Sets the size from (height, width, channels), unless that does not fit. */
bool py_image_set_shape(sfu_image *image, const int64_t shape[3]);

#endif
