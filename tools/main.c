/* Runs one subcommand, and turns its outcome into a message and an exit status. */
#include "base/log.h"
#include "tools/commands.h"

#include <signal.h>

enum { EXIT_OK, EXIT_FAILED, EXIT_USAGE };

static enum bobbin_code check_usage(const struct command_row *row, struct job *job, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    if (options->operand_count < row->least)
        return usage_error(job, error, "%s needs%s", row->name, row->operands);
    if (options->operand_count > row->most)
        return usage_error(job, error, "%s does not expect \"%s\"", row->name, options->operands[row->most]);
    if (row->run == command_cluster_add)
        return options->data != NULL && options->server != NULL
                   ? BOBBIN_OK
                   : usage_error(job, error, "%s needs both --data DIR and --server URL", row->name);
    if (strstr(row->options, " data ") != NULL && (options->data == NULL) == (options->server == NULL))
        return usage_error(job, error, "%s needs %s%s", row->name,
                           strstr(row->options, " server ") == NULL ? "--data DIR"
                                                                    : "either --data DIR or --server URL",
                           options->data != NULL ? ", not both" : "");
    return BOBBIN_OK;
}

static enum bobbin_code run(const struct command_row *row, int argc, char **argv, struct job *job,
                            struct bobbin_error *error)
{
    enum bobbin_code code = options_parse(argc, argv, row->options, &job->options, error);
    job->wrong_usage = code != BOBBIN_OK;
    if (code == BOBBIN_OK && job->options.help) {
        help_print_command(row);
        return BOBBIN_OK;
    }
    if (code == BOBBIN_OK)
        code = check_usage(row, job, error);
    return code == BOBBIN_OK ? row->run(job, error) : code;
}

static int run_and_report(const struct command_row *row, int words, int argc, char **argv)
{
    struct job job = {0};
    job.command_line = arena_copy(&job.arena, argv, (argc + 1) * sizeof *argv); /* Parsing reorders the original. */
    struct bobbin_error error, finishing;
    enum bobbin_code code = run(row, argc - words, argv + words, &job, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && code == BOBBIN_OK)
        code = error_from_errno(&error, "write the output");
    if (job_finish(&job, &finishing) != BOBBIN_OK && code == BOBBIN_OK)
        code = (error = finishing).code;
    if (code == BOBBIN_OK)
        return EXIT_OK;
    if (job.wrong_usage)
        log_line(LOG_ERROR, "%s. See `bobbin %s --help`", error.message, row->name);
    else
        log_line(LOG_ERROR, "%s", error.message);
    return job.wrong_usage ? EXIT_USAGE : job.failure_status != 0 ? job.failure_status : EXIT_FAILED;
}

/* `words` may start with a command. */
static void print_help(char **words)
{
    const struct command_row *row = words[0] == NULL ? NULL : command_find(words, &(int){0});
    if (row != NULL)
        help_print_command(row);
    else
        help_print_overview(stdout);
}

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN); /* A limit on file size is then an error like a full disk. */
    if (argc < 2) {
        help_print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
        print_help(argv + 2);
        return EXIT_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("bobbin " BOBBIN_VERSION);
        return EXIT_OK;
    }
    if (strcmp(argv[1], "--manual") == 0) {
        help_print_manual();
        return EXIT_OK;
    }
    if (strcmp(argv[1], "--complete") == 0 && argc > 2) {
        completion_print(argv + 2, argc - 2);
        return EXIT_OK;
    }
    int words;
    const struct command_row *row = command_find(argv + 1, &words);
    if (row != NULL)
        return run_and_report(row, words, argc, argv);
    log_line(LOG_ERROR, "\"%s\" is not a command%s. `bobbin --help` lists them", argv[1],
             argv[1][0] == '-' ? ", and one must come before any option" : "");
    return EXIT_USAGE;
}
