/* A plan with its estimates, and the three ways to print it. */
#pragma once

#include "pipeline/item/launch.h"
#include "pipeline/renderer/sizing.h"

typedef struct {
    const Item *sample;
    Plan plan;
    uint64_t item_count, file_count;
    double cpu_seconds, file_nbytes, peak_nbytes;
    double gpu_seconds; /* 0 unless the run would take a GPU, and that works */
    const char *backend;
    char reason[320];
} PlanView;

typedef struct {
    Launch launch;
    double thread_count, idle_count, missed_count;
    const char *notes[3]; /* NULL-ended */
} LaunchFacts;

/* Of a node's first launch. False if the job gives it none. */
bool launch_facts(const PlanView *view, const Node *node, LaunchFacts *facts);

void plan_print_text(Buffer *out, const PlanView *view);
void plan_print_dot(Buffer *out, const PlanView *view);
void plan_print_json(Buffer *out, const PlanView *view);
