#include "pipeline/cli/command.h"

#define BIT(flag) (1U << FLAG_##flag)
#define ENGINE_FLAGS (BIT(BACKEND) | BIT(DEVICE) | BIT(THREADS) | BIT(STREAMS) | BIT(MEMORY) | BIT(NO_FUSE))
#define ITEM_FLAGS (BIT(SET) | BIT(ONLY))
#define REPORT_FLAGS (BIT(QUIET) | BIT(JSON))
#define FORMATS(...)                                                                                         \
    (const char *const[]) {                                                                                  \
        __VA_ARGS__, NULL                                                                                    \
    }

const Flag FLAGS[FLAG_KINDS] = {
    [FLAG_OUT] = {"out", "DIR", "the output folder, instead of the job's"},
    [FLAG_SET] = {"set", "NAME=VALUE", "replace a param, a matrix axis, count or seed; may be repeated"},
    [FLAG_ONLY] = {"only", "3,10-19", "just these items, or the archives that hold them"},
    [FLAG_SHARD] = {"shard", "I/N|auto", "share I of N, counted from 0; auto asks Slurm or Kubernetes"},
    [FLAG_FORCE] = {"force", NULL, "render intact files too"},
    [FLAG_KEEP_GOING] = {"keep-going", NULL, "go on after an item or a file fails"},
    [FLAG_PRUNE] = {"prune", NULL, "delete the files that runs left out of the manifest, if unchanged"},
    [FLAG_BACKEND] = {"backend", "auto|cpu|cuda",
                      "auto takes the GPU for a launch, or where it repays its start"},
    [FLAG_DEVICE] = {"device", "N", "which GPU, counted from 0"},
    [FLAG_THREADS] = {"threads", "N", "how many threads; one per core by default"},
    [FLAG_STREAMS] = {"streams", "N", "the most CUDA streams for one item"},
    [FLAG_MEMORY] =
        {"memory", "SIZE",
         "for images in flight, as 512M or 2G; 192M on the CPU and 8G or 16G on a GPU by default"},
    [FLAG_NO_FUSE] = {"no-fuse", NULL, "give every op and repetition a launch of its own"},
    [FLAG_QUIET] = {"quiet", NULL, "print no progress and no summary"},
    [FLAG_JSON] = {"json", NULL, "print the result as one JSON object on standard output"},
    [FLAG_TRACE] = {"trace", "FILE", "write a timeline that Perfetto opens"},
    [FLAG_TIMINGS] = {"timings", NULL, "print the time and speed of each op and launch shape"},
    [FLAG_JOB] = {"job", "JOB", "render this job again and compare, instead of reading the files"},
    [FLAG_OP] = {"op", "ID", "the image to explain"},
    [FLAG_ITEM] = {"only", "N", "the item to explain"},
    [FLAG_SHEET] = {"out", "FILE.png", "where to write; - is standard output"},
    [FLAG_COUNT] = {"count", "N", "how many images; 24 by default"},
    [FLAG_PIXELS] = {"pixels", NULL, "compare folders' images by look, paired by name without extension"},
    [FLAG_TOLERANCE] = {"tolerance", "N", "a pixel differs only if a sample is off by more than N"},
    [FLAG_MAX_PIXELS] = {"max-pixels", "N", "up to N pixels of an image may differ"},
    [FLAG_MIN_PSNR] = {"min-psnr", "DB", "an image passes if its PSNR is at least this"},
    [FLAG_MAP] = {"out", "FILE.png", "show where the images differ"},
    [FLAG_LABELS] = {"labels", NULL, "draw the objects' boxes, masks and keypoints over the images"},
    [FLAG_FORMAT] = {"format", "FORMAT", "how to print"},
};

const Verb VERBS[] = {
    {"", "JOB", 1, 1,
     BIT(OUT) | ITEM_FLAGS | BIT(SHARD) | BIT(FORCE) | BIT(KEEP_GOING) | BIT(PRUNE) | ENGINE_FLAGS |
         REPORT_FLAGS | BIT(TRACE) | BIT(TIMINGS),
     NULL, "render a job; - reads it from standard input",
     "Writes the job's files, SHA256SUMS and manifest.jsonl to the job's out folder, which is out/NAME for "
     "NAME.yaml by default. Running again redoes only the files that are missing, damaged or changed.",
     run_command},
    {"check", "JOB...", 1, SIZE_MAX, BIT(SET) | BIT(QUIET), NULL, "validate jobs and write nothing",
     "Also works out up to 20,000 items of each job, to find faults that only some items have.",
     check_command},
    {"plan", "JOB", 1, 1, BIT(FORMAT) | ITEM_FLAGS | BIT(SHARD) | ENGINE_FLAGS,
     FORMATS("text", "dot", "json"), "show what a run would do",
     "Prints the items, files, estimated bytes and memory, the back end and why, and the graph with its "
     "streams, events, buffers and launches.",
     plan_command},
    {"verify", "DIR", 1, 1, BIT(JOB) | ITEM_FLAGS | BIT(KEEP_GOING) | ENGINE_FLAGS | REPORT_FLAGS, NULL,
     "check a set against its manifest",
     "Names each missing or changed file. With --job it needs only the manifest, and writes nothing.",
     verify_command},
    {"diff", "A B", 2, 2,
     BIT(PIXELS) | BIT(TOLERANCE) | BIT(MAX_PIXELS) | BIT(MIN_PSNR) | BIT(MAP) | BIT(THREADS) | REPORT_FLAGS,
     NULL, "compare two images or two output folders",
     "Tells which files differ, which params changed, how many pixels, the first one, the largest "
     "difference and the PSNR. Two images are equal if they look the same, whatever their formats.",
     diff_command},
    {"merge", "DIR", 1, 1, BIT(PRUNE) | BIT(THREADS) | REPORT_FLAGS, NULL, "join the shards' manifests",
     "Leaves the manifest, SHA256SUMS and gathered files that an unsharded run would have written.",
     merge_command},
    {"explain", "JOB X,Y", 2, 2, BIT(SET) | BIT(OP) | BIT(ITEM), NULL, "tell how a pixel got its value",
     "Lists each op that touched the pixel, the value before and after, and under a launch the block, thread "
     "and warp. Without --op it explains each image that reaches a sink; without --only, item 0.",
     explain_command},
    {"sheet", "DIR", 1, 1, BIT(SHEET) | BIT(COUNT) | BIT(LABELS) | BIT(THREADS) | BIT(QUIET), NULL,
     "make a contact sheet of a set",
     "Writes a PNG of an even sample of the images, from plain files or tar shards, to DIR/sheet.png by "
     "default. Masks get a colour for each number.",
     sheet_command},
    {"ops", "[OP]", 0, 1, BIT(FORMAT), FORMATS("text", "markdown", "json"), "list the ops, or show one",
     "For one op, prints its fields, their defaults and an example job.", ops_command},
    {"schema", "[job|manifest]", 0, 1, 0, NULL, "print the JSON Schema of jobs or of manifest lines",
     "Editors use the job schema to complete and check fields.", schema_command},
    {"help", "[VERB]", 0, 1, BIT(FORMAT), FORMATS("text", "man", "bash"), "show help",
     "The man format is the manual page, and bash is the completion script.", help_command},
    {0},
};

const Verb *verb_named(const char *name) {
    for (const Verb *verb = VERBS + 1; verb->name; verb++)
        if (strcmp(verb->name, name) == 0)
            return verb;
    return NULL;
}
