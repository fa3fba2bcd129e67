#include "views.h"

#include "dlpack.h"

#include <string.h>

static bool fail(PyObject *kind, const char *message) {
    PyErr_SetString(kind, message);
    return false;
}

bool py_image_set_shape(sfu_image *image, const int64_t shape[3]) {
    for (int axis = 0; axis < 3; axis++) {
        if (shape[axis] > INT32_MAX) {
            PyErr_Format(PyExc_ValueError, "an axis of %lld is past the limit of %d",
                         (long long)shape[axis], SFU_MAX_SIDE);
            return false;
        }
    }
    image->height = (int32_t)shape[0];
    image->width = (int32_t)shape[1];
    image->channels = (int32_t)shape[2];
    return true;
}

static bool check_rank(const py_view *view, int rank) {
    int most = view->may_be_stack ? PY_MAX_RANK : 3 + view->is_volume;
    return (rank >= 2 + view->is_volume && rank <= most) ||
           fail(PyExc_ValueError, "an image has 2 or 3 axes");
}

/* Producers give any stride to an axis of length 1. It gets that of packed pixels here, so that the
 * library finds it aligned and recognises the layout. */
static bool set_geometry(py_view *view, int rank, const int64_t *shape, const int64_t *strides) {
    sfu_image *image = &view->image;
    view->start = image->data;
    for (view->stack_rank = 0; rank > 3 + view->is_volume; rank--, view->stack_rank++) {
        view->stack_shape[view->stack_rank] = *shape++;
        view->stack_strides[view->stack_rank] = *strides++;
    }
    if (view->is_volume) {
        view->slices = *shape++;
        view->slice_stride = view->slices > 1 ? *strides : 0;
        strides++;
    }
    if (image->type == 0)
        return fail(PyExc_TypeError,
                    "samples must be uint8, uint16, int16, float16, float32 or float64");
    if (!py_image_set_shape(image, shape))
        return false;
    int64_t sample = (int64_t)sfu_type_size(image->type);
    image->channel_stride = shape[2] > 1 ? strides[2] : sample;
    image->pixel_stride = shape[1] > 1 ? strides[1] : sample * shape[2];
    image->row_stride = shape[0] > 1 ? strides[0] : image->pixel_stride * shape[1];
    return true;
}

static int32_t buffer_type(const char *format) {
    if (*format == '@' || *format == '=' || *format == (PY_LITTLE_ENDIAN ? '<' : '>'))
        format++;
    static const char *const formats[] = {[SFU_U8] = "B",  [SFU_U16] = "H", [SFU_F32] = "f",
                                          [SFU_F64] = "d", [SFU_I16] = "h", [SFU_F16] = "e"};
    for (int32_t type = SFU_U8; type <= SFU_F16; type++)
        if (strcmp(format, formats[type]) == 0)
            return type;
    return 0;
}

static bool open_buffer(py_view *view, PyObject *object, bool writable) {
    Py_buffer *buffer = &view->buffer;
    if (PyObject_GetBuffer(object, buffer, writable ? PyBUF_RECORDS : PyBUF_RECORDS_RO) < 0 ||
        !check_rank(view, buffer->ndim))
        return false;
    int64_t shape[PY_MAX_RANK] = {1, 1, 1, 1}, strides[PY_MAX_RANK] = {0};
    for (int axis = 0; axis < buffer->ndim; axis++) {
        shape[axis] = buffer->shape[axis];
        strides[axis] = buffer->strides[axis];
    }
    view->image.data = buffer->buf;
    view->image.type = buffer_type(buffer->format);
    return set_geometry(view, buffer->ndim, shape, strides);
}

static int32_t tensor_type(const dlpack_tensor *tensor) {
    int bits = tensor->type_lanes == 1 ? tensor->type_bits : 0;
    if (tensor->type_code == DLPACK_UNSIGNED)
        return bits == 8 ? SFU_U8 : bits == 16 ? SFU_U16 : 0;
    if (tensor->type_code == DLPACK_SIGNED)
        return bits == 16 ? SFU_I16 : 0;
    if (tensor->type_code == DLPACK_FLOAT)
        return bits == 16 ? SFU_F16 : bits == 32 ? SFU_F32 : bits == 64 ? SFU_F64 : 0;
    return 0;
}

static bool open_tensor(py_view *view, const dlpack_tensor *tensor) {
    sfu_image *image = &view->image;
    int32_t device = tensor->device_type;
    if (device == DLPACK_CUDA || device == DLPACK_CUDA_MANAGED)
        image->memory = SFU_MEMORY_DEVICE;
    else if (device != DLPACK_CPU && device != DLPACK_CUDA_PINNED)
        return fail(PyExc_TypeError, "a tensor must be in host or CUDA memory");
    if (!check_rank(view, tensor->rank))
        return false;
    image->data = (char *)tensor->data + tensor->byte_offset;
    image->type = tensor_type(tensor);
    /* Unsigned, since some versions of CuPy divide a negative stride by the sample's size as an
     * unsigned number. The product then wraps round to the stride that was meant. */
    uint64_t sample = sfu_type_size(image->type), packed = 1;
    int64_t shape[PY_MAX_RANK] = {1, 1, 1, 1}, strides[PY_MAX_RANK] = {0};
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        shape[axis] = tensor->shape[axis];
        strides[axis] =
            (int64_t)((tensor->strides ? (uint64_t)tensor->strides[axis] : packed) * sample);
        packed *= (uint64_t)shape[axis];
    }
    return set_geometry(view, tensor->rank, shape, strides);
}

static bool open_capsule(py_view *view, PyObject *capsule, bool writable) {
    if (PyCapsule_IsValid(capsule, DLPACK_LEGACY_CAPSULE))
        return open_tensor(view, PyCapsule_GetPointer(capsule, DLPACK_LEGACY_CAPSULE));
    const dlpack_versioned *managed = PyCapsule_GetPointer(capsule, DLPACK_CAPSULE);
    if (!managed)
        return false;
    if (managed->major != DLPACK_MAJOR_VERSION)
        return fail(PyExc_TypeError, "the tensor is not of DLPack version 1");
    if (writable && (managed->flags & (DLPACK_READ_ONLY | DLPACK_COPIED)))
        return fail(PyExc_ValueError, "out is read-only");
    return open_tensor(view, &managed->tensor);
}

bool py_view_open(py_view *view, PyObject *object, bool writable) {
    if (PyCapsule_CheckExact(object))
        return open_capsule(view, object, writable);
    return open_buffer(view, object, writable);
}

int64_t py_view_count(const py_view *view) {
    int64_t count = 1;
    for (int axis = 0; axis < view->stack_rank; axis++)
        count *= view->stack_shape[axis];
    return count;
}

void py_view_select(py_view *view, int64_t index) {
    char *data = view->start;
    for (int axis = view->stack_rank - 1; axis >= 0; axis--) {
        data += index % view->stack_shape[axis] * view->stack_strides[axis];
        index /= view->stack_shape[axis];
    }
    view->image.data = data;
}

void py_view_close(py_view *view) {
    if (view->buffer.obj)
        PyBuffer_Release(&view->buffer);
}
