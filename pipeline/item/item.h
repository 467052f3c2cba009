/* One item of a job, worked out from its index alone, in steps that each cost more than the last. */
#pragma once

#include "pipeline/item/scene.h"

/* What one sink makes of the item. */
typedef struct {
    const char *path;
    FileFormat file;
    uint64_t recipe; /* changes whenever the file's bytes could */
    Raster raster;
    int32_t chunk_rows;
    double min_visible;
    const char *image_name; /* for COCO */
} Output;

/* Zeroed at first; keeps its memory from item to item. */
typedef struct {
    const Job *job;
    uint32_t index;
    Value *values;       /* by slot */
    const DrawKey *keys; /* by keying */
    Output *outputs;     /* by sink */
    Scene scene;
    uint32_t prepared_count; /* of the ops */
    Arena arena;
    Buffer text;
} Item;

/* Values, paths and file formats. */
bool item_load(Item *item, const Job *job, uint64_t index, Error *error);
/* Each of these follows item_load. Recipes take the scene as far as the last op that reads files. */
bool item_find_recipes(Item *item, Error *error);
/* The scene and the rasters. With `reporter`, it goes on past a fault and reports each one there. */
bool item_prepare(Item *item, const Reporter *reporter, Error *error);
/* Once it is rendered, lets go of its decoded inputs. */
void item_release_inputs(Item *item);
/* Asks the cache for what writing its files will read. The items of a GPU's batch outgrow it. */
void item_fetch(const Item *item);
void item_free(Item *item);

/* For expressions outside any repetition. */
Scope item_scope(Item *item);
/* Names the item and its matrix values in front of a message, if the job has several. */
void item_blame(const Item *item, Error *error);
Format item_sink_format(const Item *item, uint32_t sink);
int32_t item_chunk_count(const Item *item, uint32_t sink);
/* All that the sink needs of a back end: none, if it has no chunks. */
Rows item_sink_rows(const Item *item, uint32_t sink);
