/* The tables of commands and options as roff. packaging/bobbin.1.in has the rest of the page. */
#include "tools/commands.h"

/* A plain hyphen or quote would be set as punctuation, and could then not be pasted into a shell. */
static void print_between(const char *before, const char *text, const char *after)
{
    printf("%s\\&", before);
    for (; *text != '\0'; text++) {
        const char *escape = *text == '-' ? "\\-" : *text == '\\' ? "\\e" : *text == '`' ? "\\(ga" : NULL;
        printf("%s", escape != NULL ? escape : (char[]){*text, '\0'});
    }
    printf("%s", after);
}

static void print_command(const struct command_row *row)
{
    print_between(".TP\n\\fB", row->name, "\\fI");
    print_between("", row->operands, "\\fR\n");
    print_between("", row->help, ".\n.br\nOptions:\n");
    struct option_help option;
    for (size_t place = 0; options_next(row->options, &place, &option);)
        print_between("\\-\\-", option.name, "\n");
}

static void print_option(struct option_help option)
{
    print_between(".TP\n\\fB\\-\\-", option.name, "\\fI");
    print_between(*option.value != '\0' ? " " : "", option.value, "\\fR\n");
    print_between("", option.text, ".\n");
}

void manual_print(const struct command_row *commands, size_t count)
{
    puts(".SH COMMANDS");
    for (size_t i = 0; i < count; i++)
        print_command(&commands[i]);
    puts(".SH OPTIONS\nDefaults are in parentheses.");
    struct option_help option;
    for (size_t place = 0; options_next(NULL, &place, &option);)
        print_option(option);
}
