/* The tables of commands and options, as --help and as roff. packaging/bobbin.1.in has the rest of the man page. */
#include "tools/commands.h"

static void print_summary(FILE *out, const struct command_row *row)
{
    fprintf(out, "  %s%-*s %s\n", row->name, 25 - (int)strlen(row->name), row->operands, row->help);
}

void help_print_overview(FILE *out)
{
    fputs("bobbin keeps the state of Hadoop YARN's ResourceManager.\n\nUsage: bobbin COMMAND [OPTION...]\n\n", out);
    for (size_t i = 0; i < command_count; i++)
        print_summary(out, &commands[i]);
    fputs("\n`bobbin COMMAND --help` lists a command's options, and `bobbin --version` shows the version.\n", out);
}

void help_print_command(const struct command_row *row)
{
    printf("%s.\n\nUsage: bobbin %s [OPTION...]%s\n\n", row->help, row->name, row->operands);
    struct option_help option;
    for (size_t place = 0; options_next(row->options, &place, &option);)
        printf("  --%s %-*s %s\n", option.name, 18 - (int)strlen(option.name), option.value, option.text);
    for (size_t i = 0, shown = 0; i < command_count; i++) {
        if (command_second_word(&commands[i], row->name) == NULL)
            continue;
        if (shown++ == 0)
            puts("\nEach of these has its own --help:\n");
        print_summary(stdout, &commands[i]);
    }
}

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

void help_print_manual(void)
{
    puts(".SH COMMANDS");
    for (size_t i = 0; i < command_count; i++)
        print_command(&commands[i]);
    puts(".SH OPTIONS\nDefaults are in parentheses.");
    struct option_help option;
    for (size_t place = 0; options_next(NULL, &place, &option);)
        print_option(option);
}
