#pragma once

#include "pipeline/plan/backend.h"

/* Fills in the functions that work on queues. The back end is the `base` of a CudaDevice. */
void install_queue_functions(Backend *backend);
