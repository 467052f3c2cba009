/* The line between the pipeline and a back end. */
#pragma once

#include "pipeline/base/part_list.h"
#include "pipeline/base/pool.h"
#include "pipeline/base/trace.h"
#include "pipeline/plan/plan.h"
#include "pipeline/plan/task.h"

/* A queue carries one batch at a time, for one thread. On a GPU it has its own streams and buffers. */
typedef struct Queue Queue;

typedef struct {
    uint8_t *staging; /* where the host writes a batch's tables */
    uint8_t *tables;  /* where the back end reads them */
    uint8_t *work; /* images and the encoder's scratch; once all nodes have run, pieces may be gathered at its
                      start */
} QueueMemory;

/* One node's Tasks, or its ChunkTasks, in a batch. */
typedef struct {
    uint32_t first, count;
    int32_t max_row_nbytes, max_width, max_rows;
    int32_t max_tally_width, max_tally_rows; /* 0 if no task has marks to count */
} Step;

typedef struct {
    const Plan *plan;
    const Step *steps;          /* by node */
    const uint32_t *node_order; /* any order that keeps each stream's and obeys the waits */
    QueueMemory memory;
    size_t table_nbytes;
    /* These four are in `staging`. */
    const struct MarkFill *fills; /* to be done before any node */
    const Task *tasks;
    const ChunkTask *chunks;
    const uint32_t *chunk_order; /* the chunks as the files need them */
    uint32_t chunk_count, fill_count, max_fill_marks;
    uint32_t first_item, last_item;
} Batch;

typedef struct {
    Pool *pool;
    Trace *trace;
    struct Timings *timings; /* or NULL */
    int device;
    bool poisons; /* fills memory with a pattern before each batch, to expose reads of unwritten bytes */
} BackendOptions;

typedef struct Backend Backend;

struct Backend {
    const char *name;
    char device_name[96];
    size_t spare_nbytes;   /* how much of its memory is worth asking for */
    bool paints_on_demand; /* runs a feeds_encoder node chunk by chunk, without a buffer */
    bool gathers_pieces;
    size_t picture_nbytes; /* how much it may spend on keeping pictures; its user sets this */
    size_t lent_nbytes;    /* likewise, how much of the host's memory a queue may lend */
    size_t (*chunk_nbytes)(const Raster *raster, int32_t row_count);
    /* Where the back end can read a picture of the host's; NULL if the batch must bring it along. An answer
     * other than NULL holds from then on. `key` stands for the pixels. */
    uint8_t *(*find_picture)(Backend *backend, const Surface *picture, uint64_t key, uint32_t item);

    Queue *(*open_queue)(Backend *backend, const Plan *plan, Error *error);
    /* Ends the queue's last batch. */
    bool (*reserve)(Queue *queue, size_t table_nbytes, size_t work_nbytes, QueueMemory *memory, Error *error);
    /* Returns when the batch is done, with a Piece for each chunk. */
    bool (*run)(Queue *queue, const Batch *batch, const Piece **pieces, Error *error);
    /* Hands over the bytes of chunk_order[turn]. Turns rise, and may skip. */
    bool (*read)(Queue *queue, const Batch *batch, uint32_t turn, Writer out, Error *error);
    /* May be NULL. Memory in which what `read` hands over stays until the batch ends; empty if it does not.
     */
    ByteRange (*lend_pieces)(const Queue *queue);
    void (*close_queue)(Queue *queue);
    void (*close)(Backend *backend);
};

/* NULL, with the reason, if the back end cannot run here. */
typedef Backend *BackendOpener(const BackendOptions *options, Error *error);

enum { POISON_BYTE = 0xa5, PIECE_ALIGNMENT = 16 };
