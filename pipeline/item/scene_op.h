/* Adds one op of the job to an item's scene. */
#pragma once

#include "pipeline/item/scene.h"

/* The op's inputs are ready. `scope` holds the item's values. */
bool scene_prepare_op(Scene *scene, const Job *job, uint32_t op, Scope scope, Error *error);
