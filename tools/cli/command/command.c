#include "tools/cli/command/command.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/command/suggest.h"
#include "tools/common/fail.h"
#include "tools/common/output.h"
#include "tools/common/version.h"

enum {
    HELP_COLUMN = 26,
    GO_ON = -1
};

static const struct command_option everywhere[] = {
    {"help", NULL, "Print this help."}, {"version", NULL, "Print the version."}, {0}};

static void write_usage(const struct command *command, FILE *stream)
{
    fprintf(stream, "usage: memtrack %s%s%s\n", command->name, *command->usage ? " " : "",
            command->usage);
}

int fail_usage(const struct command *command, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vfail(format, arguments);
    va_end(arguments);
    write_usage(command, stderr);
    return STATUS_BAD_INPUT;
}

static void write_options(struct printer *printer, const struct command_option *option)
{
    for (; option && option->name; option++) {
        printer_format(printer, "  --%s %s ", option->name, option->value ? option->value : "");
        printer_pad_to(printer, HELP_COLUMN);
        printer_paragraph(printer, option->help);
    }
}

static int write_help(const struct command *command)
{
    struct buffer text = {0};
    struct printer printer = output_page(stdout, &text);

    write_usage(command, stdout);
    printer_format(&printer, "\n");
    printer_paragraph(&printer, command->summary);
    if (command->details) {
        printer_format(&printer, "\n");
        printer_paragraph(&printer, command->details);
    }
    printer_format(&printer, "\noptions:\n");
    write_options(&printer, command->options);
    write_options(&printer, everywhere);
    output_write(stdout, &text);
    return STATUS_FINE;
}

static int refuse_option(const struct command *command, const char *word)
{
    const struct command_option *lists[] = {command->options, everywhere};
    struct suggestion suggestion = {.typed = word + strspn(word, "-")};

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const struct command_option *option = lists[i]; option && option->name; option++)
            suggestion_offer(&suggestion, option->name);
    }
    if (suggestion.best)
        return fail_usage(command, "unknown option '%s'; did you mean '--%s'?", word,
                          suggestion.best);
    return fail_usage(command, "unknown option '%s'", word);
}

static int keep_value(const struct command *command, size_t position, const char *value,
                      struct arguments *arguments)
{
    const struct command_option *option = &command->options[position];
    char *earlier = arguments->values[position];
    char *all;

    if (earlier && !strcmp(earlier, value))
        return GO_ON;
    if (earlier && !strstr(option->value, ",..."))
        return fail_usage(command, "--%s is given twice, as '%s' and as '%s'; keep one",
                          option->name, earlier, value);
    if (asprintf(&all, "%s%s%s", earlier ? earlier : "", earlier ? "," : "", value) < 0)
        all = NULL;
    arguments->values[position] = or_die(all);
    free(earlier);
    return GO_ON;
}

/* `flag` is the word at `*words` less its value, as in "--at=5" or "-oFILE". Steps over a value in
 * the next word. */
static int take_option(const struct command *command, const char *flag, char ***words,
                       struct arguments *arguments)
{
    const char *after = **words + strlen(flag);
    const char *attached = *after ? after + (*after == '=') : NULL;
    const char *name = flag[1] == '-' ? flag + 2 : strcmp(flag, "-o") ? "" : "output";

    if (!strcmp(flag, "--help") || !strcmp(flag, "-h"))
        return write_help(command);
    if (!strcmp(flag, "--version")) {
        puts(VERSION_LINE);
        return STATUS_FINE;
    }
    for (size_t i = 0; command->options && command->options[i].name && i < MOST_OPTIONS; i++) {
        const struct command_option *option = &command->options[i];

        if (strcmp(name, option->name) != 0)
            continue;
        if (attached && !option->value)
            return fail_usage(command, "%s takes no value", flag);
        if (option->value && !attached && (!(*words)[1] || !strncmp((*words)[1], "--", 2)))
            return fail_usage(command, "%s needs a value: %s %s", flag, flag, option->value);
        return keep_value(command, i,
                          attached        ? attached
                          : option->value ? *++*words
                                          : "",
                          arguments);
    }
    return refuse_option(command, flag);
}

/* "-output" is a slip for "--output", and not a file named "utput". */
static size_t flag_length(const struct command *command, const char *word)
{
    size_t length = strcspn(word, "=");

    for (const struct command_option *option = command->options; option && option->name; option++) {
        if (!strcmp(option->name, "output") && word[1] == 'o' &&
            strncmp(word + 1, option->name, length - 1) != 0)
            return strlen("-o");
    }
    return length;
}

int command_execute(const struct command *command, char **words)
{
    struct arguments arguments = {.operands = words};
    bool takes_options = true;
    int status = GO_ON;

    if (command->prepare)
        command->prepare();
    for (; *words && status == GO_ON; words++) {
        if (!takes_options || **words != '-' || !(*words)[1]) {
            arguments.operands[arguments.count++] = *words;
            takes_options &= !command->operand_ends_options;
        } else if (!strcmp(*words, "--")) {
            takes_options = false;
        } else {
            char *flag = or_die(strndup(*words, flag_length(command, *words)));

            status = take_option(command, flag, &words, &arguments);
            free(flag);
        }
    }
    if (status == GO_ON) {
        arguments.operands[arguments.count] = NULL;
        status = command->run(&arguments);
    }
    for (size_t i = 0; i < MOST_OPTIONS; i++)
        free(arguments.values[i]);
    return status;
}
