/* How a run shares out threads and memory on one back end. */
#pragma once

#include "pipeline/plan/estimate.h"
#include "pipeline/renderer/options.h"

/* Items of a sweep can differ a lot from the sample that sized the batches. */
#define MAX_BATCH_SCENE_NBYTES MIB(16)

typedef struct {
    bool is_for_gpu;
    int core_count, lane_count;
    size_t memory;
    size_t ceiling; /* for bands that need more than their lane's share: `memory`, if the user chose that */
    bool has_spare_lanes; /* there are fewer items than lanes */
    bool tapes_marks;     /* it pays to leave repeated shapes to the back end */
    size_t lane_nbytes;   /* the most that one batch of whole items takes */
    size_t band_nbytes;   /* what a band of a larger item aims for */
    size_t lent_nbytes;   /* a batch's pieces come to the host all at once if they are within this */
    uint32_t claim_size;  /* items that a thread takes at a time */
    uint32_t batch_size;  /* the most that it renders at a time */
    size_t
        held_nbytes; /* for copies of a claim's finished files, which are hashed together; 0 if none wait */
    double peak_nbytes;
} Sizing;

/* `spare_nbytes` is what the back end can give. */
Sizing size_run(const RendererOptions *options, const ItemCost *cost, uint64_t item_count, bool gpu,
                size_t spare_nbytes);
PlanOptions plan_options(const RendererOptions *options, const Sizing *sizing, uint64_t item_count);
/* Whether the run should try the GPU for that many items. */
bool wants_gpu(const RendererOptions *options, const ItemCost *cost, double item_count);
