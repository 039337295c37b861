/* What packaging/completion.bash offers: words with white space between. Where there are none, it offers files. */
#include "tools/commands.h"

/* For an option's value, or a command's first operand. */
static const struct {
    const char *after, *words;
} choices[] = {
    {"list", "apps history attempts reservations tokens token-keys recovered reports nodes queues containers"},
    {"put", "app attempt reservation"},
    {"--role", "reader writer admin member"},
    {"--interpreter", "all any order order-no-gap"},
    {"--state", "live finished failed killed"},
};

static void print_choices(const char *after)
{
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (strcmp(choices[i].after, after) == 0)
            puts(choices[i].words);
    }
}

static void print_first_words(void)
{
    for (size_t i = 0; i < command_count; i++) {
        if (strchr(commands[i].name, ' ') == NULL)
            puts(commands[i].name);
    }
}

static void print_second_words(const char *first)
{
    for (size_t i = 0; i < command_count; i++) {
        const char *word = command_second_word(&commands[i], first);
        if (word != NULL)
            puts(word);
    }
}

/* `before` are the words ahead of the one in hand, from the command's last on. Parsing reorders them. */
static void print_values(const struct command_row *row, char **before, int count)
{
    struct options options;
    const char *last = before[count - 1];
    if (options_parse(count, before, row->options, &options, &(struct bobbin_error){0}) != BOBBIN_OK)
        print_choices(last); /* It may be an option that lacks its value. */
    else if (options.operand_count == 0)
        print_choices(row->name);
}

void completion_print(char **words, int count)
{
    int naming = 0;
    const struct command_row *row = command_find(words, &naming);
    if (count == 1 && words[0][0] == '-') {
        puts("--help --version");
    } else if (count == 1) {
        print_first_words();
    } else if (row != NULL && words[count - 1][0] == '-') {
        struct option_help option;
        for (size_t place = 0; options_next(row->options, &place, &option);)
            printf("--%s\n", option.name);
    } else if (row != NULL) {
        if (count == 2)
            print_second_words(words[0]);
        if (count > naming)
            print_values(row, words + naming - 1, count - naming);
    }
}
