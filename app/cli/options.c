#include "app/cli/options.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"

enum { MOST_OPTIONS = 96, HELP_COLUMN = 28 };

/* What getopt_long() returns. */
enum { OPERAND = 1, HELP = 'h', VERSION = 256, JSON, FIRST_LONG };

typedef struct parser {
    const tw_usage *usage;
    size_t count;
    const tw_option *options[MOST_OPTIONS];
    void *fields[MOST_OPTIONS];
    struct option long_options[MOST_OPTIONS + 4];
    char letters[2 * MOST_OPTIONS + 4];
} parser;

static void print_option(const tw_option *option) {
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s%s%s", option->name, option->value ? " " : "",
                    option->value ? option->value : "");
    /* The manual page finds the end of an option by the two spaces after it. */
    if (width + 2 > HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    for (const char *line = option->help; *line; width = 0) {
        int length = (int)strcspn(line, "\n");
        printf("%*s%.*s\n", HELP_COLUMN - width, "", length, line);
        line += length + (line[length] != '\0');
    }
}

static void print_help(const tw_usage *usage) {
    printf("Usage: twite %s %s\n\n%s\n", usage->command, usage->synopsis, usage->description);
    for (const tw_option_group *group = usage->groups; group->title; group++) {
        if (group->title[0])
            printf("\n%s:\n", group->title);
        for (const tw_option *option = group->options; option->name; option++)
            print_option(option);
    }
    print_option(&(tw_option){"json", .help = "print the result as JSON"});
    print_option(&(tw_option){"help", .help = "show this help", .letter = 'h'});
    printf("\nExamples:\n%s\n", usage->examples);
}

static void collect(parser *self) {
    /* "-" hands over operands in their places, and ":" tells a missing value from a wrong name. */
    size_t letters = (size_t)snprintf(self->letters, sizeof self->letters, "-:h");
    for (const tw_option_group *group = self->usage->groups; group->title; group++) {
        for (const tw_option *option = group->options; option->name && self->count < MOST_OPTIONS;
             option++) {
            size_t i = self->count++;
            self->options[i] = option;
            self->fields[i] = (char *)group->target + option->offset;
            self->long_options[i] =
                (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                                option->letter ? option->letter : FIRST_LONG + (int)i};
            if (option->letter)
                self->letters[letters++] = option->letter;
            if (option->letter && option->value)
                self->letters[letters++] = ':';
        }
    }
    self->long_options[self->count] = (struct option){"help", no_argument, NULL, HELP};
    self->long_options[self->count + 1] = (struct option){"version", no_argument, NULL, VERSION};
    self->long_options[self->count + 2] = (struct option){"json", no_argument, NULL, JSON};
}

static twite_status misused(const tw_usage *usage, const char *what, const char *fault) {
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: %s; see 'twite %s --help'", what, fault,
                   usage->command);
}

/* getopt_long() has passed at least as many words as there are operands, and does not go back. */
static twite_status take_operand(const tw_usage *usage, char **argv, char *operand) {
    if (usage->inputs.list) {
        *usage->inputs.list = (const char *const *)argv + 1;
        argv[++*usage->inputs.count] = operand;
        return TWITE_OK;
    }
    if (!usage->input || *usage->input)
        return misused(usage, operand,
                       usage->input ? "there can be only one input (an output follows -o)"
                                    : "is not an option");
    *usage->input = operand;
    return TWITE_OK;
}

static twite_status take_option(const parser *self, int code, const char *word) {
    for (size_t i = 0; i < self->count; i++) {
        if (self->long_options[i].val != code)
            continue;
        if (self->options[i]->parse(optarg, self->fields[i]) == TWITE_OK)
            return TWITE_OK;
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--%s: '%.80s' is not %s", self->options[i]->name,
                       optarg, twite_error_message());
    }
    return misused(self->usage, word, code == ':' ? "needs a value" : "unknown option");
}

/* getopt_long() takes abbreviations, which a later option could make ambiguous. */
static bool is_unknown_name(const parser *self, const char *word) {
    if (strncmp(word, "--", 2) != 0)
        return false;
    size_t length = strcspn(word + 2, "=");
    for (const struct option *option = self->long_options; option->name; option++) {
        if (strlen(option->name) == length && strncmp(option->name, word + 2, length) == 0)
            return false;
    }
    return true;
}

twite_status tw_parse_options(const tw_usage *usage, int argc, char **argv, bool *json) {
    parser self = {.usage = usage};
    collect(&self);
    for (;;) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, self.letters, self.long_options, NULL);
        if (code == -1)
            break;
        if (is_unknown_name(&self, word))
            return misused(usage, word, "unknown option");
        if (code == HELP)
            print_help(usage);
        if (code == VERSION)
            printf("twite %s\n", twite_version());
        if (code == HELP || code == VERSION)
            return TW_ANSWERED;
        if (code == JSON)
            *json = true;
        else
            TW_TRY(code == OPERAND ? take_operand(usage, argv, optarg)
                                   : take_option(&self, code, word));
    }
    while (optind < argc)
        TW_TRY(take_operand(usage, argv, argv[optind++]));
    if (usage->inputs.list ? !*usage->inputs.list : usage->input && !*usage->input)
        return misused(usage, usage->command, "needs an input file, or - for standard input");
    return TWITE_OK;
}
