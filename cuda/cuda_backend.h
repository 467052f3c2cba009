#pragma once

#include "pipeline/plan/backend.h"

/* In a build without CUDA these say so. */
Backend *cuda_backend_open(const BackendOptions *options, Error *error);
/* Looks for the GPU without starting it. */
bool cuda_find_device(int device, char *name, size_t room, Error *error);
/* Whether a driver is installed, at no cost. */
bool cuda_may_have_device(void);
/* NULL in a build without CUDA. */
const char *cuda_build_version(void);
