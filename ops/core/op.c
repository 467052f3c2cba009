#include "ops/core/op.h"

const char *const IMAGE_TYPE_NAMES[] = {"bit", "gray", "rgb", NULL};
