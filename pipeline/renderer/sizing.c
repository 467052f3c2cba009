#include "pipeline/renderer/sizing.h"

#include "pipeline/base/sha256_lanes.h"

#define CPU_MEMORY MIB(192)
#define CPU_MEMORY_PER_THREAD MIB(4)
#define CPU_BATCH_NBYTES MIB(4)
#define CPU_BAND_NBYTES MIB(8)
#define CPU_CEILING MIB(2048)
#define GPU_MEMORY MIB(8192)
/* Encoder 2 needs twice the room for an item, and its search is slow to fill a GPU with a small batch. */
#define GPU_SEARCH_MEMORY MIB(16384)
#define GPU_ALL_BANDS_NBYTES MIB(768)
/* Tables go through pinned memory, which is slow to get. */
#define GPU_TABLE_NBYTES MIB(16)
/* Once a batch has enough items to repay its launches, larger tables only fall out of the host's caches. */
#define GPU_USUAL_TABLE_NBYTES MIB(4)
#define GPU_ENOUGH_ITEMS 16.0
/* Scenes should still be in the core's cache when they are painted. */
#define CPU_TABLE_NBYTES (512.0 * 1024)
/* Writing more than this in one go leaves threads idle at the end of a run. */
#define CPU_CLAIM_FILE_NBYTES MIB(8)
#define GPU_CLAIM_FILE_NBYTES MIB(12)
#define GPU_LENT_NBYTES (2 * GPU_CLAIM_FILE_NBYTES)
/* Below these, hashing is too small a part of an item for its files to wait. */
#define LEAST_HELD_NBYTES 16384.0
#define LEAST_HASHED_NBYTES_PER_SECOND 40e6
#define LEAST_LANE_NBYTES MIB(1)
enum { MAX_CLAIM_SIZE = 128, USUAL_PLAN_STREAMS = 4 };

static int core_count(const RendererOptions *options) {
    return options->threads ? options->threads : usable_core_count();
}

bool wants_gpu(const RendererOptions *options, const ItemCost *cost, double item_count) {
    return options->backend == BACKEND_CUDA ||
           (options->backend == BACKEND_AUTO && worth_a_gpu(cost, item_count, core_count(options)));
}

/* The CPU's batches are too short to fill the lanes of a vector with files to hash, so a claim has several.
 */
static void hold_files(Sizing *sizing, const ItemCost *cost, double fit) {
    size_t room = MIN(sizing->lent_nbytes, CPU_CLAIM_FILE_NBYTES);
    double count = MIN(MIN(fit, (double)room / (cost->loose_nbytes + 1)), (double)HASH_LANES);
    bool hashing_counts =
        cost->loose_nbytes >= MAX(LEAST_HELD_NBYTES, cost->cpu_seconds * LEAST_HASHED_NBYTES_PER_SECOND);
    if (!hash_lanes_pay() || !hashing_counts || count < HASH_LANES * 0.75)
        return;
    sizing->claim_size = MAX(sizing->batch_size, (uint32_t)count);
    sizing->held_nbytes = room;
}

Sizing size_run(const RendererOptions *options, const ItemCost *cost, uint64_t item_count, bool gpu,
                size_t spare_nbytes) {
    Sizing sizing = {gpu, .core_count = core_count(options)};
    size_t usual_memory = gpu ? (cost->may_search ? GPU_SEARCH_MEMORY : GPU_MEMORY)
                              : MAX(CPU_MEMORY, (size_t)sizing.core_count * CPU_MEMORY_PER_THREAD);
    sizing.memory = MIN(options->memory ? options->memory : usual_memory, spare_nbytes);
    sizing.ceiling = options->memory || gpu ? sizing.memory : MAX(sizing.memory, CPU_CEILING);
    /* A thread sleeps while its batch is on the GPU, so a few more than the cores keep those busy. */
    size_t lanes = (size_t)sizing.core_count;
    lanes += gpu && !options->threads ? (lanes + 3) / 4 : 0;
    lanes = MAX(MIN(lanes, sizing.memory / LEAST_LANE_NBYTES), 1);
    /* Each thread holds a scene, and a copy of it in its batch. */
    if (item_count > 1)
        lanes = (size_t)CLAMP((double)sizing.ceiling / (2 * cost->table_nbytes + cost->frame_nbytes + 1), 1,
                              (double)lanes);
    sizing.lane_count = (int)lanes;
    sizing.has_spare_lanes = item_count < lanes || lanes == 1;
    item_count = MAX(item_count, 1);
    size_t batch_memory = item_count > 1 ? sizing.memory / 8 * 7 : sizing.memory;
    /* Bands would repeat a launch, so a job that has one keeps its images whole where it can. */
    sizing.lane_nbytes = batch_memory / (cost->has_launch ? MIN(lanes, item_count) : lanes);
    sizing.band_nbytes = MIN(batch_memory / lanes, gpu ? GPU_ALL_BANDS_NBYTES / lanes : CPU_BAND_NBYTES);
    sizing.lent_nbytes = MIN(sizing.lane_nbytes / 4, GPU_LENT_NBYTES);

    double item_nbytes = gpu ? cost->gpu_nbytes : cost->cpu_nbytes;
    double taped_item_nbytes = item_nbytes - cost->tapeable_nbytes + cost->taped_nbytes;
    sizing.tapes_marks = gpu && !options->no_fuse && taped_item_nbytes <= (double)sizing.lane_nbytes;
    item_nbytes = sizing.tapes_marks ? taped_item_nbytes : item_nbytes;
    double batch_fit =
        (double)(gpu ? sizing.lane_nbytes : MIN(sizing.lane_nbytes, CPU_BATCH_NBYTES)) / item_nbytes;
    double upload_nbytes = cost->table_nbytes - cost->input_nbytes + 1;
    double usual_fit =
        GPU_USUAL_TABLE_NBYTES / (upload_nbytes - (sizing.tapes_marks ? cost->tapeable_nbytes : 0));
    double gpu_fit = MIN(GPU_TABLE_NBYTES / upload_nbytes, MAX(usual_fit, GPU_ENOUGH_ITEMS));
    double fit = (gpu ? gpu_fit : CPU_TABLE_NBYTES / cost->table_nbytes);
    fit = MIN(fit, (double)(gpu ? GPU_CLAIM_FILE_NBYTES : CPU_CLAIM_FILE_NBYTES) / (cost->file_nbytes + 1));
    fit = MIN(fit, (double)item_count / (4.0 * (double)lanes));
    sizing.batch_size = (uint32_t)CLAMP(MIN(fit, batch_fit), 1.0, (double)MAX_CLAIM_SIZE);
    if (gpu && sizing.batch_size > HASH_LANES) /* a batch's files are hashed that many at a time */
        sizing.batch_size -= sizing.batch_size % HASH_LANES;
    sizing.claim_size = sizing.batch_size;
    if (!gpu)
        hold_files(&sizing, cost, fit);
    double whole_items = item_nbytes * (double)MIN(item_count, lanes * sizing.batch_size);
    sizing.peak_nbytes = item_nbytes > (double)sizing.lane_nbytes
                             ? MIN(whole_items, (double)(sizing.band_nbytes * lanes))
                             : whole_items;
    return sizing;
}

PlanOptions plan_options(const RendererOptions *options, const Sizing *sizing, uint64_t item_count) {
    return (PlanOptions){.fuse = !options->no_fuse,
                         .max_streams = (uint32_t)(options->streams ? options->streams : USUAL_PLAN_STREAMS),
                         .shared_nbytes = item_count > 1 ? sizing->memory / 8 : 0};
}
