#pragma once

#include "pipeline/inspect/folder_diff.h"

/* Compares the images of two folders by their look, paired by name without extension, in archives or not. Any
 * other file is compared by its bytes if both have it. `map`, if there is one, gets the pair of lowest PSNR.
 */
bool diff_folders_by_look(const FolderComparison *comparison, DiffRules rules, DiffMap *map,
                          FolderTotals *totals, Error *error);
