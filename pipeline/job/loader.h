/* What the parts of the job loader share. Each reports a fault and goes on, so one pass finds them all. */
#pragma once

#include "pipeline/base/key_table.h"
#include "pipeline/document/document.h"
#include "pipeline/job/job.h"

typedef struct {
    const char *name;
    const YamlNode *value;
    bool used;
} Override;

/* What the checks of slips.h remember. */
typedef struct {
    KeyTable given;                  /* the warnings so far */
    uint32_t least_maxval;           /* of the job's images, or 1 if that is unclear */
    const Expr *meanings[MAX_SLOTS]; /* of the params and `let` names that are compiled by now */
    Setting lost;                    /* the first typed number whose spelling version 1 loses */
    Setting doubtful[MAX_SLOTS];     /* one that counts only if a template shows it */
} Slips;

typedef struct {
    Job *job;
    const Reporter *reporter;
    bool for_arrays;
    int fault_count;
    Override *overrides;
    size_t override_count;
    const char *names[MAX_SLOTS]; /* those in scope */
    Buffer ops;                   /* becomes the job's */
    KeyTable ids;                 /* of OpId */
    uint32_t last_op;
    size_t member_count; /* of all groups */
    bool has_readers;    /* ops with `reads_files` */
    InputLog files;
    const YamlNode *definitions[MAX_SLOTS]; /* of the params and axes */
    Uses axes;
    Uses literals;       /* the names whose numbers are all as typed */
    uint32_t split_slot; /* 0 without splits */
    bool has_rows;
    Keying *keying; /* of the draws being compiled */
    const ExternalFunction *functions;
    const FormulaRules *formula; /* while one is compiled */
    Slips slips;
} Loader;

typedef struct {
    uint64_t key;
    const char *id;
    uint32_t op;
    Position at;
} OpId;

/* All three return false. */
bool loader_fault(Loader *loader, Position at, const char *format, ...) PRINTF_LIKE(3);
bool loader_error(Loader *loader, const Error *error);
bool loader_out_of_memory(Loader *loader);
/* Zeroed, from the job's arena; NULL after reporting. */
void *loader_alloc(Loader *loader, size_t count, size_t each_nbytes);
const char *loader_format(Loader *loader, const char *format, ...) PRINTF_LIKE(2);

/* `what` names the node in a message. */
bool expect_kind(Loader *loader, const YamlNode *node, YamlKind kind, const char *what);
/* A text without control characters, copied to the job; NULL after reporting. */
const char *read_name(Loader *loader, const YamlNode *node, const char *what);
/* The last --set of a name wins. One that a param or axis took is not the job's own count or seed. */
const YamlNode *overridden(Loader *loader, const char *name, const YamlNode *node);
/* Also finds British spellings. */
const YamlNode *find_value(const YamlNode *map, const char *key);
void check_keys(Loader *loader, const YamlNode *map, const char *const *known, const char *what);

Compiler loader_compiler(Loader *loader, const char *owner, const char *field);

/* For what no item changes. */
static inline Scope fixed_scope(Job *job) {
    return (Scope){
        .values = job->fixed_values, .first_let = job->first_let, .length = 1, .arena = &job->arena};
}

/* compile.c. Functions that return an expression return NULL after reporting. */
/* With `lenient`, as for a param, a mapping is a row, and text that is plainly no expression is a word. */
const Expr *compile_value(Loader *loader, Compiler *compiler, const YamlNode *node, bool lenient);
/* For a field that knows some words. */
const Expr *compile_value_or_word(Loader *loader, Compiler *compiler, const YamlNode *node);
const Expr *compile_word(Loader *loader, Compiler *compiler, const YamlNode *node);
const Expr *compile_label(Loader *loader, Compiler *compiler, const YamlNode *node);
/* False if it only passes on numbers as they were typed. */
bool works_numbers_out(const Loader *loader, const Expr *expr);
const Expr *compile_template(Loader *loader, Compiler *compiler, const YamlNode *node, const char *text);
/* For what must be the same in all items: `count`, `seed`, a matrix axis. */
bool read_fixed_value(Loader *loader, const YamlNode *node, const char *what, bool lenient, Value *value);
bool read_fixed_whole(Loader *loader, const YamlNode *node, const char *what, double least, double most,
                      uint64_t *whole);

/* compile_field.c */
/* Compiles a field of `map`, or its default, and checks it if it is constant. Adds to the compiler's uses. */
Setting compile_field(Loader *loader, Compiler *compiler, const FieldSpec *spec, const YamlNode *map,
                      const char *what);
void hash_setting(const Loader *loader, const FieldSpec *spec, Setting setting, Hasher *hasher);

/* load_per.c */
void start_keying(Loader *loader);
/* Keys the draws by the map's `per`, if it has one. Returns the keying before, for the caller to put back. */
Keying *enter_per(Loader *loader, const YamlNode *map);

/* bindings.c */
bool check_new_name(Loader *loader, const YamlNode *key);
/* Puts each binding after those that it needs. */
void order_bindings(Loader *loader, Bindings *bindings);

/* op_fields.c */
bool read_op_kind(Loader *loader, const YamlNode *map, Op *op);
/* Follows read_op_kind, and sets the op's digest. `owner` keys its draws. */
void read_op_fields(Loader *loader, const YamlNode *map, Op *op, const char *owner);

/* load_sweep.c, load_ops.c, load_sinks.c, in the order of their calls */
void load_sweep(Loader *loader, const YamlNode *root);
void load_ops(Loader *loader, const YamlNode *root);
void load_sinks(Loader *loader, const YamlNode *root);

/* op_graph.c */
static inline Op *loader_op(const Loader *loader, uint32_t op) {
    return BUFFER_ITEMS(&loader->ops, Op) + op;
}

/* NO_OP after reporting. */
uint32_t find_op_by_id(Loader *loader, const YamlNode *id);
/* Appends an op whose digest covers its own fields, and folds its inputs in, and `salt`, which tells apart
 * the ops made from one entry of the job. NO_OP after reporting. */
uint32_t add_op(Loader *loader, Op op, uint64_t salt);
/* While a declared op's fields are read: makes the op with this id a side input of it. Returns where its
 * kernel will find that, or -1 after reporting. */
int add_side_input(Loader *loader, Op *op, const YamlNode *id);
/* Appends the declared ops in an order that puts inputs first, and renumbers the ids. */
void add_declared_ops(Loader *loader, Op *declared, uint32_t count);
/* `last` and all that it is drawn on, first inputs first; side inputs are left out. Empty after reporting. */
OpList list_upstream(Loader *loader, uint32_t last);
/* The same, through side inputs too unless `skips_sides`. */
OpList list_needed(Loader *loader, uint32_t last, bool skips_sides);
/* Those ops with `reads_files` that `last` needs, through side inputs too. */
OpList list_readers(Loader *loader, uint32_t last);
/* Digests cannot tell one op that is used twice from two equal ops, but their shapes are numbered
 * differently. This tells how the ops are linked if two shape ops are equal, and is 0 otherwise. */
uint64_t sharing_key(Loader *loader, OpList upstream);
void mark_needed_ops(Loader *loader);
