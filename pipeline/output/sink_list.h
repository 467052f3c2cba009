/* What each of a job's sinks holds, kept in the state folder so that `sheet` can tell masks and labels from
 * their paths. A job with neither masks nor labels of objects needs no list. */
#pragma once

#include "pipeline/output/folder.h"

/* Labels come last, from the least telling to the most. */
typedef enum { LISTED_OTHER, LISTED_IMAGE, LISTED_MASK, LISTED_YOLO, LISTED_COCO, LISTED_OBJECTS } ListedKind;

typedef struct {
    ListedKind kind;
    const char *pattern; /* of its paths, for fnmatch */
    int64_t image;       /* the same for an image and for its masks and labels */
    bool gathers;
} ListedSink;

typedef struct {
    ListedSink *sinks;
    const char **classes;
    size_t count, class_count;
    bool out_of_memory; /* and so it is empty */
} SinkList;

bool sink_list_write(Folder *folder, const Job *job, Error *error);
/* Empty if the folder has none, or only a damaged one or that of another job. */
SinkList sink_list_read(const char *folder, const Digest *job, Arena *arena);
