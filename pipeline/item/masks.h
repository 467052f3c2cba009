/* An item's masks: the marks of its shapes once more, each painted in a number.
 *
 * A mask of instances numbers every shape. A mask of objects numbers the objects up from 1, and the scenery
 * between them down from 65535, so that it also tells what lies on top of what. Its files show scenery as 0.
 */
#pragma once

#include "pipeline/item/scene.h"

/* For any op of a mask: takes up the counts where the shape op before it left them. */
void mask_go_on(const Scene *scene, const Op *op, SceneOp *result);
/* For an op that mirrors a shape op, or starts a mask. */
bool mask_add_marks(Scene *scene, const Op *op, SceneOp *result, Error *error);
/* For the op that ends a mask's file. */
bool mask_add_renumbering(Scene *scene, const Job *job, const Op *op, SceneOp *result, Error *error);
/* Fails for a label that is not among the job's classes. */
bool mask_check_classes(const Scene *scene, const Job *job, const Mask *mask, Error *error);
