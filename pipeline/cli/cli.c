/* Reads the arguments and calls the verb. */
#include "pipeline/cli/cli.h"

#include "pipeline/base/io.h"
#include "pipeline/base/text.h"
#include "pipeline/cli/command.h"
#include "pipeline/cli/json_hook.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

int usage_error(Command *command, const char *format, ...) {
    Error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&error, ERROR_INPUT, NOWHERE, format, arguments);
    va_end(arguments);
    return command_fail(command, &error);
}

int command_fail(Command *command, const Error *error) {
    report_error(&command->reporter, error);
    return error->kind == ERROR_INPUT ? EXIT_USAGE : EXIT_FAILED;
}

bool flag_whole(Command *command, FlagKind flag, uint64_t least, uint64_t most, uint64_t *value) {
    const char *text = command->flags[flag];
    const char *end = text ? parse_whole(text, value) : NULL;
    if (!text || (end && !*end && *value >= least && *value <= most))
        return true;
    usage_error(command, "--%s needs a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                FLAGS[flag].name, least, most, text);
    return false;
}

bool flag_choice(Command *command, FlagKind flag, const char *const *choices, int *value) {
    const char *text = command->flags[flag];
    for (int i = 0; text && choices[i]; i++) {
        if (same_word(text, choices[i])) {
            *value = i;
            return true;
        }
    }
    if (!text)
        return true;
    Error error;
    error_set(&error, ERROR_INPUT, NOWHERE, "unknown --%s '%s'", FLAGS[flag].name, text);
    suggest_from(text, choices, &error);
    command_fail(command, &error);
    return false;
}

int command_print(Command *command, Buffer *text, int status) {
    Error error;
    bool ok =
        (!text->failed || fail_memory(&error)) && (write_fully(STDOUT_FILENO, text->bytes, text->size) ||
                                                   fail_system(&error, "cannot write to standard output"));
    buffer_free(text);
    return ok ? status : command_fail(command, &error);
}

void end_json_result(Command *command, Buffer *text, int status) {
    command->has_json_result = true;
    buffer_printf(text, "%s\"status\": %d", text->size ? ", " : "{", status);
    if (command->messages.first_error.kind != ERROR_NONE) {
        buffer_puts(text, ", \"error\": ");
        buffer_put_json_string(text, command->messages.first_error.text);
    }
    buffer_puts(text, "}\n");
}

bool require_folder(Command *command, const char *path) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return true;
    usage_error(command, exists ? "%s is a file; name the output folder" : "there is no folder %s", path);
    return false;
}

static bool takes_flag(const Verb *verb, int flag) {
    return verb->flags >> flag & 1;
}

/* The flag that `name` is the start of, as in -q, or else the nearest. */
static const char *flag_meant(const Verb *verb, const char *name) {
    Suggestion suggestion = {.typed = name};
    for (int flag = 0; *name && flag < FLAG_KINDS; flag++) {
        if (!takes_flag(verb, flag))
            continue;
        if (has_prefix(FLAGS[flag].name, name))
            return FLAGS[flag].name;
        suggestion_offer(&suggestion, FLAGS[flag].name);
    }
    return suggestion.best;
}

static int refuse_flag(Command *command, const char *name) {
    Error error;
    const Verb *verb = command->verb;
    const char *meant = flag_meant(verb, name);
    const char *const *format = verb->formats;
    while (format && *format && strcmp(*format, name) != 0)
        format++;
    error_set(&error, ERROR_INPUT, NOWHERE, "'render %s' has no flag %s%s", *verb->name ? verb->name : "JOB",
              strlen(name) > 1 ? "--" : "-", name);
    if (format && *format)
        error_append(&error, "; did you mean --format %s?", name);
    else if (meant)
        error_append(&error, "; did you mean --%s?", meant);
    else
        error_append(&error, "; see 'render %s%s--help'", verb->name, *verb->name ? " " : "");
    return command_fail(command, &error);
}

/* Takes the flag at argv[*at], and its value. Returns 0 or an exit status. */
static int read_flag(Command *command, char **argv, int *at) {
    const char *text = argv[*at] + strspn(argv[*at], "-");
    size_t length = strcspn(text, "=");
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)MIN(length, sizeof name - 1), text);
    int flag = 0;
    while (flag < FLAG_KINDS && !(takes_flag(command->verb, flag) && strcmp(FLAGS[flag].name, name) == 0))
        flag++;
    if (flag == FLAG_KINDS)
        return refuse_flag(command, name);
    const char *value = text[length] ? text + length + 1 : NULL;
    if (!FLAGS[flag].value && value)
        return usage_error(command, "--%s takes no value", name);
    if (FLAGS[flag].value && !value && argv[*at + 1] && !has_prefix(argv[*at + 1], "--"))
        value = argv[++*at];
    if (FLAGS[flag].value && (!value || !*value))
        return usage_error(command, "--%s needs a value, as --%s %s", name, name, FLAGS[flag].value);
    if (flag == FLAG_ONLY && command->flags[flag])
        return usage_error(command, "--only is given twice; list the items in one, as --only 3,10-19");
    command->flags[flag] = value ? value : "";
    if (flag == FLAG_SET)
        command->overrides[command->override_count++] = value;
    return EXIT_DONE;
}

/* A word that is no file and is near a verb was meant as that verb. */
static bool refuse_misspelt_verb(Command *command) {
    if (*command->verb->name || !command->operand_count || strpbrk(command->operands[0], "./") ||
        access(command->operands[0], F_OK) == 0)
        return false;
    const char *word = command->operands[0];
    Suggestion suggestion = {.typed = word};
    for (const Verb *verb = VERBS + 1; verb->name; verb++)
        suggestion_offer(&suggestion, verb->name);
    const char *meant = suggestion.best;
    if (strcmp(word, "run") == 0 || strcmp(word, "version") == 0)
        meant = *word == 'r' ? "JOB" : "--version";
    if (verb_named(word))
        usage_error(command, "the command comes before its flags, as 'render %s ...'", word);
    else if (meant)
        usage_error(command, "'%s' is no job file; did you mean 'render %s'?", word, meant);
    return meant != NULL;
}

static int check_operand_count(Command *command) {
    const Verb *verb = command->verb;
    const char *space = *verb->name ? " " : "";
    if (command->operand_count < verb->least_operands)
        return usage_error(command, "too few arguments; usage: render %s%s%s", verb->name, space,
                           verb->operands);
    if (command->operand_count > verb->most_operands)
        return usage_error(command, "too many arguments, from '%s' on; usage: render %s%s%s",
                           command->operands[verb->most_operands], verb->name, space, verb->operands);
    return EXIT_DONE;
}

static int read_and_run(Command *command, char **argv) {
    const Verb *named = verb_named(argv[1]);
    const Verb *verb = command->verb = named ? named : &VERBS[0];
    bool flags_ended = false;
    for (int at = named ? 2 : 1; argv[at]; at++) {
        const char *argument = argv[at];
        int status = EXIT_DONE;
        if (flags_ended || argument[0] != '-' || !argument[1] || is_digit(argument[1]))
            command->operands[command->operand_count++] = argument;
        else if (strcmp(argument, "--") == 0)
            flags_ended = true;
        else if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
            return print_help(command, verb);
        else if (strcmp(argument, "--version") == 0)
            return print_version(command);
        else
            status = refuse_misspelt_verb(command) ? EXIT_USAGE : read_flag(command, argv, &at);
        if (status)
            return status;
    }
    if (refuse_misspelt_verb(command) || check_operand_count(command))
        return EXIT_USAGE;
    command->messages.quiet = command->flags[FLAG_QUIET] != NULL;
    return verb->run(command);
}

/* A script that asked for JSON gets an object even where the verb never got as far as its own. */
static int ensure_json_result(Command *command, char **argv, int status) {
    if (status != EXIT_USAGE || command->has_json_result || !takes_flag(command->verb, FLAG_JSON))
        return status;
    while (*argv && strcmp(*argv, "--json") != 0)
        argv++;
    Buffer text = {0};
    if (*argv)
        end_json_result(command, &text, status);
    return command_print(command, &text, status);
}

static void exit_on_signal(int number) {
    _exit(EXIT_SIGNAL_BASE + number);
}

/* Or one of our files would get the stream's number, and its messages. Opened the wrong way round, a stream
 * still fails when it is used. */
static void plug_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

/* The usual soft limit of 1,024 is there for programs that use select(), and a thread may hold several files.
 */
static void raise_open_file_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* Once there are threads, each growth of the table of descriptors stalls them all for tens of milliseconds.
 */
static void grow_descriptor_table(void) {
    int far = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 1000);
    close_quietly(&far);
}

int cli_main(int argc, char **argv) {
    raise_open_file_limit();
    plug_closed_streams();
    grow_descriptor_table();
    json_watch_memory();
    /* Ignored, these two become write errors, which get a message. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGINT, exit_on_signal);
    signal(SIGTERM, exit_on_signal);
    const char **lists = calloc(2 * (size_t)argc + 1, sizeof *lists);
    Command command = {.operands = lists, .overrides = lists ? lists + argc : NULL};
    command.reporter = messages_start(&command.messages);
    int status = EXIT_FAILED;
    if (!lists)
        report(&command.reporter, SEVERITY_ERROR, NOWHERE, "out of memory");
    else if (argc < 2)
        status = usage_error(&command, "usage: render JOB; see 'render --help'");
    else
        status = ensure_json_result(&command, argv, read_and_run(&command, argv));
    free(lists);
    return status;
}
