/* Wraps a GPU's array in a capsule, by the DLPack protocol. It is C because a consumer may drop the array on
 * any thread, without the interpreter's lock or after the interpreter is gone. */
#include "pipeline/api/memory.h"

#include <stdlib.h>

/* From Python's stable ABI, so that one build serves every version and needs no headers. */
typedef struct PyObject PyObject;
PyObject *PyCapsule_New(void *pointer, const char *name, void (*destructor)(PyObject *));
int PyCapsule_IsValid(PyObject *capsule, const char *name);
void *PyCapsule_GetPointer(PyObject *capsule, const char *name);
PyObject *PyErr_NoMemory(void);

__attribute__((visibility("default"))) PyObject *renderset_capsule(RenderMemory *memory, const int64_t *shape,
                                                                   int axis_count, int sample_nbytes,
                                                                   bool versioned);

enum { DEVICE_CUDA = 2, KIND_UNSIGNED = 1, MAX_AXES = 4 };
static const char PLAIN_NAME[] = "dltensor";
static const char VERSIONED_NAME[] = "dltensor_versioned";

/* These three have the layouts of DLTensor, DLManagedTensor and DLManagedTensorVersioned. */
typedef struct {
    void *data;
    int32_t device_type, device, axis_count;
    uint8_t kind, bits;
    uint16_t vector_length;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} Tensor;

typedef struct Plain {
    Tensor tensor;
    void *owner;
    void (*release)(struct Plain *);
} Plain;

typedef struct Versioned {
    uint32_t major, minor;
    void *owner;
    void (*release)(struct Versioned *);
    uint64_t flags;
    Tensor tensor;
} Versioned;

typedef struct {
    Plain plain;
    Versioned versioned;
    RenderMemory *memory;
    int64_t shape[MAX_AXES], strides[MAX_AXES];
} Export;

static void release(Export *export) {
    render_memory_free(export->memory);
    free(export);
}

static void release_plain(Plain *plain) {
    release(plain->owner);
}

static void release_versioned(Versioned *versioned) {
    release(versioned->owner);
}

/* A consumer renames the capsule, and is then the one to release the array. */
static void release_if_unused(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, PLAIN_NAME))
        release_plain(PyCapsule_GetPointer(capsule, PLAIN_NAME));
    else if (PyCapsule_IsValid(capsule, VERSIONED_NAME))
        release_versioned(PyCapsule_GetPointer(capsule, VERSIONED_NAME));
}

PyObject *renderset_capsule(RenderMemory *memory, const int64_t *shape, int axis_count, int sample_nbytes,
                            bool versioned) {
    Export *export = malloc(sizeof *export);
    if (!export)
        return PyErr_NoMemory();
    Tensor tensor = {memory->data,
                     DEVICE_CUDA,
                     memory->device,
                     axis_count,
                     KIND_UNSIGNED,
                     (uint8_t)(8 * sample_nbytes),
                     1,
                     export->shape,
                     export->strides};
    *export = (Export){{tensor, export, release_plain}, {1, 0, export, release_versioned, 0, tensor}, memory};
    int64_t stride = 1;
    for (int axis = axis_count; axis-- > 0; stride *= shape[axis]) {
        export->shape[axis] = shape[axis];
        export->strides[axis] = stride;
    }
    memory->reference_count++;
    PyObject *capsule = versioned ? PyCapsule_New(&export->versioned, VERSIONED_NAME, release_if_unused)
                                  : PyCapsule_New(&export->plain, PLAIN_NAME, release_if_unused);
    if (!capsule)
        release(export);
    return capsule;
}
