/* The fonts among a job's inputs. */
#pragma once

#include "pipeline/font/font.h"

struct InputLog;

/* Opened once for all items, and covered by their recipes. NULL on an error. */
const Font *input_font(struct InputLog *log, const char *path, Position at, Error *error);
