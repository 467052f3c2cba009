/* The parts of load_sweep, in the order of their calls. Each adds what it reads to the sweep's digest. */
#pragma once

#include "pipeline/job/loader.h"

void load_params(Loader *loader, const YamlNode *params, Hasher *hasher);
/* `splits` may be NULL. */
void load_matrix(Loader *loader, const YamlNode *map, const YamlNode *splits, Hasher *hasher);
/* Once the items are counted. */
void warn_of_long_lists(Loader *loader);
