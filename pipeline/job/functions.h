/* The functions of the job language that read files. */
#pragma once

#include "pipeline/job/listings.h"

/* For a Compiler. NULL when memory runs out. */
const ExternalFunction *file_functions(Listings *listings, Arena *arena);
