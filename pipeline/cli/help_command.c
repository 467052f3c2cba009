/* --help, --version, the man page and bash completion. */
#include "cuda/cuda_backend.h"
#include "pipeline/base/isa.h"
#include "pipeline/cli/command.h"
#include "pipeline/cli/reference.h"

#define TAGLINE "reproducible image sets from a YAML job, the same bytes on GPU and CPU"
#define EXIT_HELP                                                                                            \
    "0 done; 1 the run failed or a comparison differs; 2 bad usage or a bad job; 128 + n after signal n."

static void put_usage(Buffer *out, const Verb *verb) {
    buffer_printf(out, "render %s%s%s", verb->name, *verb->name ? " " : "", verb->operands);
}

static void put_flag(Buffer *out, const Verb *verb, int flag) {
    buffer_printf(out, "--%s", FLAGS[flag].name);
    for (size_t i = 0; flag == FLAG_FORMAT && verb->formats[i]; i++)
        buffer_printf(out, "%c%s", i ? '|' : ' ', verb->formats[i]);
    if (flag != FLAG_FORMAT && FLAGS[flag].value)
        buffer_printf(out, " %s", FLAGS[flag].value);
}

static void finish_row(Buffer *out, size_t row_start, const char *text) {
    enum { COLUMN = 32 };
    buffer_printf(out, "%*s", (int)(COLUMN - MIN(out->size - row_start, COLUMN - 1)), "");
    put_wrapped(out, text, COLUMN);
}

int print_help(Command *command, const Verb *verb) {
    Buffer text = {0};
    buffer_puts(&text, *verb->name ? "usage: " : "render: " TAGLINE "\n\nusage: ");
    put_usage(&text, verb);
    buffer_puts(&text, verb->flags ? " [FLAG]...\n\n" : "\n\n");
    if (*verb->name)
        buffer_printf(&text, "%c%s.\n", *verb->summary - 'a' + 'A', verb->summary + 1);
    put_wrapped(&text, verb->details, 0);
    buffer_puts(&text, verb->flags ? "\n" : "");
    for (int flag = 0; flag < FLAG_KINDS; flag++) {
        size_t start = text.size;
        if (!(verb->flags >> flag & 1))
            continue;
        buffer_puts(&text, "  ");
        put_flag(&text, verb, flag);
        finish_row(&text, start, FLAGS[flag].help);
    }
    if (*verb->name)
        return command_print(command, &text, EXIT_DONE);
    buffer_puts(&text, "\nAll commands, each with its own --help:\n");
    for (const Verb *other = VERBS; other->name; other++) {
        size_t start = text.size;
        buffer_puts(&text, "  ");
        put_usage(&text, other);
        finish_row(&text, start, other->summary);
    }
    buffer_puts(&text, "  render --version\n\nExit status: ");
    put_wrapped(&text, EXIT_HELP, 13);
    return command_print(command, &text, EXIT_DONE);
}

int print_version(Command *command) {
    Buffer text = {0};
    char name[96];
    Error error;
    buffer_printf(&text, "render %s (job format %d, encoder %d)\nback ends: cpu (%s)", RENDER_VERSION,
                  JOB_VERSION, LATEST_ENCODER, isa_name());
    if (cuda_build_version())
        buffer_printf(&text, ", cuda %s", cuda_build_version());
    buffer_putc(&text, '\n');
    int device = 0;
    for (; cuda_find_device(device, name, sizeof name, &error); device++)
        buffer_printf(&text, "GPU %d: %s\n", device, name);
    if (!device)
        buffer_printf(&text, "GPU: none; %s\n", error.text);
    return command_print(command, &text, EXIT_DONE);
}

/* A plain - would come out as a hyphen, which cannot be pasted into a shell. */
static void put_roff(Buffer *out, Buffer *line) {
    for (const char *at = buffer_text(line); *at; at++) {
        if (*at == '-')
            buffer_putc(out, '\\');
        buffer_putc(out, *at);
    }
    out->failed = out->failed || line->failed;
    buffer_free(line);
}

static void put_man_page(Buffer *out) {
    Buffer page = {0};
    buffer_puts(&page, ".TH RENDER 1 \"\" \"render " RENDER_VERSION
                       "\" \"User Commands\"\n.SH NAME\nrender - " TAGLINE "\n.SH SYNOPSIS\n.nf\n");
    for (const Verb *verb = VERBS; verb->name; verb++) {
        put_usage(&page, verb);
        buffer_puts(&page, verb->flags ? " [FLAG]...\n" : "\n");
    }
    buffer_puts(&page, "render --help | --version\n.fi\n.SH COMMANDS\n");
    for (const Verb *verb = VERBS; verb->name; verb++) {
        buffer_puts(&page, ".SS ");
        put_usage(&page, verb);
        buffer_printf(&page, "\n%c%s.\n%s\n", *verb->summary - 'a' + 'A', verb->summary + 1, verb->details);
        for (int flag = 0; flag < FLAG_KINDS; flag++) {
            if (!(verb->flags >> flag & 1))
                continue;
            buffer_puts(&page, ".TP\n.B ");
            put_flag(&page, verb, flag);
            buffer_printf(&page, "\n%s\n", FLAGS[flag].help);
        }
    }
    buffer_puts(&page,
                ".SH EXIT STATUS\n" EXIT_HELP "\n.SH ENVIRONMENT\n"
                ".TP\n.B NO_COLOR\nif set and not empty, messages have no colour\n"
                ".TP\n.B RENDER_ISA\navx2 turns AVX-512 off, and portable AVX2 too; the bytes stay the same\n"
                ".TP\n.B RENDER_SHARDS\nthe count of shards for --shard auto in a Kubernetes Indexed Job\n"
                ".SH SEE ALSO\nThe manual in share/doc/render, and the jobs in share/render/jobs.\n");
    put_roff(out, &page);
}

static void put_completion_case(Buffer *out, const Verb *verb) {
    buffer_printf(out, "    %s)\n        flags='--help", *verb->name ? verb->name : "*");
    for (int flag = 0; flag < FLAG_KINDS; flag++)
        if (verb->flags >> flag & 1)
            buffer_printf(out, " --%s", FLAGS[flag].name);
    buffer_puts(out, *verb->name ? "' formats='" : " --version' formats='");
    for (size_t i = 0; verb->formats && verb->formats[i]; i++)
        buffer_printf(out, "%s%s", i ? " " : "", verb->formats[i]);
    buffer_puts(out, "'\n        ;;\n");
}

static void put_completion(Buffer *out) {
    buffer_puts(out, "# shellcheck shell=bash\n"
                     "# Made by 'render help --format bash'.\n"
                     "_render() {\n"
                     "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
                     "    local flags formats words='' verbs='");
    for (const Verb *verb = VERBS + 1; verb->name; verb++)
        buffer_printf(out, "%s%s", verb > VERBS + 1 ? " " : "", verb->name);
    buffer_puts(out, "'\n"
                     "    # Bash splits --flag=value into three words.\n"
                     "    [[ $word == = ]] && word=''\n"
                     "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
                     "    case ${COMP_WORDS[1]} in\n");
    for (const Verb *verb = VERBS + 1; verb->name; verb++)
        put_completion_case(out, verb);
    put_completion_case(out, VERBS);
    buffer_puts(out, "    esac\n"
                     "    case $before in\n"
                     "    --backend) words='auto cpu cuda' ;;\n"
                     "    --format) words=$formats ;;\n"
                     "    --shard) words=auto ;;\n"
                     "    schema) words='job manifest' ;;\n"
                     "    help) words=$verbs ;;\n"
                     "    ops) words='");
    for (int kind = 0; kind < OP_KIND_COUNT; kind++)
        if (OP_SPECS[kind]->help)
            buffer_printf(out, "%s%s", kind ? " " : "", OP_SPECS[kind]->name);
    buffer_puts(out, "' ;;\n"
                     "    esac\n"
                     "    [[ $word == -* ]] && words=$flags\n"
                     "    mapfile -t COMPREPLY < <(\n"
                     "        compgen -W \"$words\" -- \"$word\"\n"
                     "        if [[ -z $words ]]; then\n"
                     "            ((COMP_CWORD == 1)) && compgen -W \"$verbs\" -- \"$word\"\n"
                     "            compgen -f -- \"$word\"\n"
                     "        fi\n"
                     "    )\n"
                     "}\n"
                     "complete -o filenames -F _render render\n");
}

int help_command(Command *command) {
    int format = 0;
    const Verb *verb = command->operand_count ? verb_named(command->operands[0]) : VERBS;
    if (!flag_choice(command, FLAG_FORMAT, command->verb->formats, &format))
        return EXIT_USAGE;
    if (!verb)
        return usage_error(command, "there is no command '%s'; see 'render --help'", command->operands[0]);
    if (!format)
        return print_help(command, verb);
    Buffer text = {0};
    (format == 1 ? put_man_page : put_completion)(&text);
    return command_print(command, &text, EXIT_DONE);
}
