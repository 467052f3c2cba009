/* How the ops of an object mask reach its last one: for counting objects there, and for their keypoints. */
#pragma once

#include "pipeline/item/scene.h"

/* Once the mask's ops are ready: finds their routes, and picks the marks to count. */
bool mask_prepare_tally(Scene *scene, const Job *job, const Mask *mask, Error *error);
/* Then takes a point of one op's image to the finished mask. False if it is off any image on the way. */
bool mask_map_point(const Scene *scene, const Job *job, uint32_t op, Point *point);
