/* render: reproducible image sets from a YAML job, as arrays or as files.
 *
 * Load a job, then start tasks on it. A task runs on the library's threads; wait for it, read its outcome and
 * free it. Any thread may start tasks on a job, many at a time, but each task is for one thread at a time.
 *
 * The library never prints, exits or handles a signal, and it leaves the caller's locale, floating-point mode
 * and CUDA device alone. A job does not survive a fork: load it again in the child. */
#ifndef RENDER_H
#define RENDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct RenderJob RenderJob;
typedef struct RenderTask RenderTask;
typedef struct RenderMemory RenderMemory;

const char *render_version(void);

/* Tasks. A function that starts one returns NULL if memory runs out, and these take that as a failed task. */

typedef enum {
    RENDER_DONE,
    RENDER_RUNNING,
    RENDER_BAD_INPUT, /* a job, a file that it reads, or an argument */
    RENDER_FAILED,    /* memory or a disk */
    RENDER_GPU_FAILED
} RenderStatus;

#define RENDER_FOREVER (-1)

RenderStatus render_wait(RenderTask *task, int milliseconds);
/* Once it has ended: the messages as the command prints them, or "". They last as long as the task. */
const char *render_errors(const RenderTask *task);
const char *render_warnings(const RenderTask *task);
/* Once it is done: what it made, followed by a zero byte. `nbytes` may be NULL. */
const char *render_result(const RenderTask *task, size_t *nbytes);
/* A task that is still running is stopped first. */
void render_task_free(RenderTask *task);

/* Jobs */

/* All zeros, or no options, gives the defaults. */
typedef struct {
    const char *text; /* the job itself; its path then only names it, and says where its inputs are */
    size_t text_nbytes;
    const char *const *set; /* NAME=VALUE, as for --set; ends with NULL */
    int threads;            /* as --threads, for each device */
    size_t memory;          /* as --memory; arrays do not count */
} RenderOptions;

/* The task has ended on return, and `*job` is NULL unless it is done. */
RenderTask *render_load(const char *path, const RenderOptions *options, RenderJob **job);
/* After its tasks. */
void render_job_free(RenderJob *job);

uint64_t render_item_count(const RenderJob *job);
/* Equal for two loads of a job, unless the lists that it took from `files` or `lines` as it loaded differ. */
uint64_t render_job_key(const RenderJob *job);

/* An item has an array for each sink of an image or a mask, and a record for each sink of labels. A job with
 * no sinks has one array, of its last op. The names are NULL past the last. */
size_t render_array_count(const RenderJob *job);
const char *render_array_name(const RenderJob *job, size_t array);
/* The last record is "params". */
const char *render_record_name(const RenderJob *job, size_t record);

/* Arrays */

/* One image of each item, with no gaps: [item][height][width][channels], in samples of the host's byte order.
 */
typedef struct {
    /* The caller's. With `data` NULL, the library finds the memory, and sets `data`, `nbytes` and `memory`.
     */
    void *data;
    size_t nbytes;
    bool skip;
    /* The library's, once the task has ended. */
    int32_t height, width, channels, sample_nbytes;
    RenderMemory *memory; /* the caller's to free, even after the task and the job; may be NULL */
} RenderArray;

#define RENDER_HOST (-1)

/* Fills `arrays`, one for each of the job's, which must stay in place until the task ends. `device` renders
 * them and holds them: RENDER_HOST, or a GPU counted from 0. The items must agree in size.
 *
 * No work may be pending on memory of the caller's. When the task is done so is the GPU, and any stream may
 * read the arrays. */
RenderTask *render_draw(RenderJob *job, const uint64_t *indices, size_t count, int device,
                        RenderArray *arrays);
/* Work that is pending on any stream may still use the memory: it is not used again until that is done. */
void render_memory_free(RenderMemory *memory);

/* Other results */

/* The result is a line of JSON for each item. `device` draws the mask in which objects are measured; COCO and
 * YOLO sinks give the line of `labels: objects`. */
RenderTask *render_records(RenderJob *job, const uint64_t *indices, size_t count, int device, size_t record);

typedef struct {
    uint64_t place;       /* of its item among the indices */
    uint32_t id;          /* its number in a mask of objects */
    int32_t class_number; /* -1 if its label is not among the job's classes */
    int32_t left, top, width, height;
} RenderBox;

/* Whether a sink has labels or a mask of objects, or the job has classes and no sinks. */
bool render_has_boxes(const RenderJob *job);
/* The result is a RenderBox for each object that shows, in order, as the first sink of objects' labels sees
 * them, or else the first mask of objects. */
RenderTask *render_boxes(RenderJob *job, const uint64_t *indices, size_t count, int device);

/* The result is a PNG: a contact sheet of about `count` images, of items spread over the job. */
RenderTask *render_sheet(RenderJob *job, size_t count);

/* All zeros, or no options, gives the defaults. Each is as the command's flag. */
typedef struct {
    const char *backend, *only;
    int device;
    uint64_t shard, shard_count;
    bool force, keep_going;
} RenderWriteOptions;

/* Writes the job's files as the command does, to its own folder if `folder` is NULL. The result is a JSON
 * object with the fields "backend", "items", "written", "skipped" and "bytes". */
RenderTask *render_write(RenderJob *job, const char *folder, const RenderWriteOptions *options);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
