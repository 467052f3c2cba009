#pragma once

#include "pipeline/plan/backend.h"

Backend *cpu_backend_open(const BackendOptions *options, Error *error);
