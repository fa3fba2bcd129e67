/* Python arrays seen as sfu_image. */
#ifndef SFU_PYTHON_VIEWS_H
#define SFU_PYTHON_VIEWS_H

#include <Python.h>
#include <sfumato.h>
#include <stdbool.h>

/* The most axes that an array can have in NumPy. */
enum { PY_MAX_RANK = 64 };

/* Starts zeroed, and is closed whether or not it was opened. */
typedef struct py_view {
    sfu_image image;
    Py_buffer buffer;
    bool is_volume; /* set before opening: the first axis counts slices, and `image` is the first */
    int64_t slices, slice_stride;
    bool may_be_stack; /* set before opening: any further axes in front count separate images */
    int stack_rank;
    int64_t stack_shape[PY_MAX_RANK], stack_strides[PY_MAX_RANK];
    char *start; /* of the stack's first image */
} py_view;

/* `object` is (height, width) or (height, width, channels): a buffer, or a DLPack capsule. A
 * capsule is only borrowed, so its tensor lives exactly as long as the caller keeps it. Gives false
 * with an exception set. */
bool py_view_open(py_view *view, PyObject *object, bool writable);

void py_view_close(py_view *view);

/* The number of images, or of volumes, in the stack. It is 1 for a view that is no stack. */
int64_t py_view_count(const py_view *view);

/* Points `image` at a member of the stack, counted in C order. A view that is no stack stays as it
 * is, and so serves every member of another's stack. */
void py_view_select(py_view *view, int64_t index);

/* Sets the size from (height, width, channels), unless that does not fit. */
bool py_image_set_shape(sfu_image *image, const int64_t shape[3]);

#endif
