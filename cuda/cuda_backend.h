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

/* Memory for arrays. Each of these makes `device` the calling thread's. */
void *cuda_allocate(int device, size_t nbytes, Error *error);
/* For the work queued so far on every stream, other libraries' too. */
bool cuda_wait_for_all(int device, Error *error);
void cuda_free(int device, void *data);
