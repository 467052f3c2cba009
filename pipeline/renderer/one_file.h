/* From encoded pieces to an image file's bytes. */
#pragma once

#include "pipeline/codec/container.h"
#include "pipeline/renderer/renderer.h"

/* Adds the next piece to a file whose header is written. */
bool rendered_put(const Rendered *rendered, Container *container, Error *error);
/* The file of an item whose job has one sink, of an image, on the CPU. */
bool render_one_file(const Item *item, Pool *pool, Writer out, Error *error);
