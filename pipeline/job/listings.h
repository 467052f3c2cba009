/* The lists that files() and lines() give. Each is made once and kept as long as the job, sealed, so that an
 * item neither copies nor hashes it. Any thread may ask. */
#pragma once

#include "pipeline/expr/expr.h"

typedef struct Listings Listings;

/* Patterns start at the folder of `job_path`. NULL when memory runs out. */
Listings *listings_create(const char *job_path);
void listings_destroy(Listings *listings);

/* ExternalFunctions, whose context is the Listings. */
bool list_files(const ExternalCall *call, Value *result, Error *error);
bool list_lines(const ExternalCall *call, Value *result, Error *error);

/* The text of a call's argument; NULL after setting the error. */
const char *text_argument(const ExternalCall *call, int place, Arena *arena, Error *error);
