/* The launchers. Tables are device pointers, and each call returns the launch's own status. */
#pragma once

#include "pipeline/codec/raster.h"
#include "pipeline/plan/task.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The largest image among a launch's tasks. */
typedef struct {
    int32_t width, row_nbytes, rows;
} Extent;

/* x^(2^k) modulo the CRC-32 polynomial, and the tables that take four bytes at a step. */
typedef struct {
    uint32_t powers[32];
    uint32_t slices[4][256];
} CrcTables;

struct MarkFill;

/* For asking about occupancy. */
typedef struct {
    const void *function;
    int block_threads;
} KernelShape;

KernelShape fused_shape(void);
KernelShape filter_shape(int kernel);
KernelShape literal_shape(int block_threads);

cudaError_t launch_fill(const struct MarkFill *fills, uint32_t count, uint32_t max_mark_count,
                        cudaStream_t stream);
cudaError_t launch_fused(const Task *tasks, uint32_t count, Extent extent, bool has_pictures,
                         cudaStream_t stream);
cudaError_t launch_filter(int kernel, const Task *tasks, uint32_t count, Extent extent, cudaStream_t stream);
/* `task` is a host pointer. */
cudaError_t launch_literal(const Task *task, cudaStream_t stream);

/* `extent` is that of the largest finished mask. */
cudaError_t launch_tally(const Task *tasks, uint32_t count, Extent extent, cudaStream_t stream);
/* Like launch_encode, for chunks of a mask. `tasks` are all the batch's. */
cudaError_t launch_runs(const ChunkTask *chunks, uint32_t count, const Task *tasks, Piece *pieces,
                        cudaStream_t stream);

cudaError_t launch_crc_tables(CrcTables *tables, cudaStream_t stream);
/* Leaves each chunk's bytes at the start of its scratch. */
cudaError_t launch_encode(const ChunkTask *chunks, uint32_t count, const CrcTables *tables, Piece *pieces,
                          cudaStream_t stream);
/* Follows that in encoder 2, and replaces the pieces that a search makes smaller. */
cudaError_t launch_search(const ChunkTask *chunks, uint32_t count, Piece *pieces, cudaStream_t stream);
/* Packs the pieces into `out` in the given order, each on a multiple of 16 bytes. */
cudaError_t launch_gather(const ChunkTask *chunks, const uint32_t *order, uint32_t count, const Piece *pieces,
                          uint8_t *out, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
