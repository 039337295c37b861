#include "base/log.h"
#include "tools/commands.h"

#include <signal.h>

#define CONNECTION " data server credentials timeout "
#define JOINING CONNECTION "peer url journal json "
#define DEFINITION "name priority vcores containers gang size resource for from by every stage interpreter "

enum { EXIT_OK, EXIT_FAILED, EXIT_USAGE };

static const struct command_row commands[] = {
    {"init", "", 0, 0, " data journal json ", "Make a new store", command_init},
    {"serve", "", 0, 0, " data conf listen http http-certificate http-key quota reserve keep-history lease ",
     "Run the server in the foreground", command_serve},
    {"status", "", 0, 0, CONNECTION "conf json ", "Show the holder, alarms, sizes and counts", command_status},
    {"list", " KIND [APP]", 1, 2, CONNECTION "conf state user queue from by json secrets ",
     "List apps, history, attempts, reservations, tokens, recovered, reports, nodes, queues or containers",
     command_list},
    {"get", " ID", 1, 1, CONNECTION "plan json raw secrets ", "Show one record, or a removed app's summary",
     command_get},
    {"put", " KIND FILE...", 2, SIZE_MAX, CONNECTION "plan id raw json ",
     "Store records from files, or from - for stdin", command_put},
    {"remove", " ID...", 1, BOBBIN_CHANGES_MAX, CONNECTION "plan json ",
     "Remove records; an app takes its attempts along", command_remove},
    {"forget", " APP...", 1, BOBBIN_CHANGES_MAX, CONNECTION "json ", "Erase removed apps' summaries from history",
     command_forget},
    {"submit", " [-- COMMAND...]", 0, SIZE_MAX,
     CONNECTION
     "conf file id name user queue label priority memory vcores attempts lifetime unmanaged reservation json ",
     "Submit an app to the scheduler", command_submit},
    {"kill", " APP...", 1, SIZE_MAX, CONNECTION "conf reason json ", "Kill apps", command_kill},
    {"move", " APP QUEUE", 2, 2, CONNECTION "conf json ", "Move an app to another queue", command_move},
    {"reprioritise", " APP PRIORITY", 2, 2, CONNECTION "conf json ", "Change an app's priority", command_reprioritise},
    {"preemption", "", 0, 0, CONNECTION "json csv ",
     "Show the last round of preemption: who gives way to whom, and why", command_preemption},
    {"reserve", " [submit]", 0, 1, CONNECTION DEFINITION "conf id user queue json ",
     "Reserve resources in a queue for a later time", command_reserve},
    {"reserve update", " ID", 1, 1, CONNECTION DEFINITION "conf once json ",
     "Change what the options give of a reservation, and place it anew", command_reserve_update},
    {"reserve delete", " ID...", 1, SIZE_MAX, CONNECTION "conf json ", "Give reservations up", command_reserve_delete},
    {"reserve list", " [ID]", 0, 1, CONNECTION "conf user queue from by json ", "List reservations, the newest first",
     command_reserve_list},
    {"reserve show", " ID", 1, 1, CONNECTION "conf json ", "Show what a reservation asked for, and what it holds when",
     command_reserve_show},
    {"takeover", "", 0, 0, CONNECTION "conf force json ", "Let the scheduler carry on a ResourceManager's apps",
     command_takeover},
    {"rehearse", "", 0, 0, CONNECTION "conf json ", "List what recovery would lose under the configuration in --conf",
     command_rehearse},
    {"simulate", " TRACE...", 1, SIZE_MAX, " conf topology nodes node-memory node-vcores html json ",
     "Run an SLS trace in virtual time, and report waits and use by queue", command_simulate},
    {"credentials", "", 0, 0, CONNECTION "role output name revoke json ",
     "List credentials, or make (--role, --output) or revoke them", command_credentials},
    {"usage", "", 0, 0, CONNECTION "json ", "Show who takes the space, and what compaction would free", command_usage},
    {"verify", "", 0, 0, CONNECTION "json ", "Check every record, and that it makes sense beside the others",
     command_verify},
    {"quarantine", " ID...", 1, BOBBIN_CHANGES_MAX, CONNECTION "plan json ",
     "Set records aside, out of every load; an app takes its attempts along", command_quarantine},
    {"quarantine list", "", 0, 0, CONNECTION "json ", "List all that is set aside, and why", command_quarantine_list},
    {"quarantine restore", " ID...", 1, BOBBIN_CHANGES_MAX, CONNECTION "plan json ", "Bring records back",
     command_quarantine_restore},
    {"quarantine get", " ID", 1, 1, CONNECTION "plan ", "Write the bytes of a record that is set aside",
     command_quarantine_get},
    {"backup", " FILE", 1, 1, CONNECTION "force json ", "Write the store as it is at one instant to a file, or to -",
     command_backup},
    {"restore", " FILE", 1, 1, " data conf json ", "Replace a stopped store with a backup, and keep the old files",
     command_restore},
    {"repair", "", 0, 0, " data output conf json ", "Salvage a damaged store into a new one, and list what was lost",
     command_repair},
    {"compact", "", 0, 0, CONNECTION "json ", "Shrink the store, and erase removed secrets", command_compact},
    {"import", " SOURCE", 1, 1, " data conf zk-auth force json ",
     "Fill an empty store from zk://HOST:PORT/PATH, leveldb:DIR, fs:DIR or jsonl:FILE", command_import},
    {"export", " TARGET", 1, 1, CONNECTION "zk-auth zk-max-buffer force json ",
     "Write every record to an empty place of those kinds", command_export},
    {"cluster", "", 0, 0, CONNECTION "json ", "Show each member's role and lag", command_cluster},
    {"cluster init", "", 0, 0, " data name peer url json ", "Make a stopped store the only member of a new cluster",
     command_cluster_init},
    {"cluster add", "", 0, 0, JOINING, "Make a new member in an empty --data, for the cluster at --server",
     command_cluster_add},
    {"cluster replace", " NAME", 1, 1, JOINING, "Make a new member in an empty --data, in place of another",
     command_cluster_add},
    {"cluster remove", " NAME", 1, 1, CONNECTION "json ", "Take a member out, and revoke its secret",
     command_cluster_remove},
    {"cluster lead", " [NAME]", 0, 1, CONNECTION "json ", "Hand leadership over", command_cluster_lead},
    {"cluster compare", "", 0, 0, CONNECTION "json ", "Compare the members' contents by digest",
     command_cluster_compare},
    {"cluster recover", "", 0, 0, " data conf force json ",
     "Make a stopped survivor of a lost majority the only member of a new cluster", command_cluster_recover},
    {"cluster dissolve", "", 0, 0, " data json ", "Make a cluster's only member a single server again",
     command_cluster_dissolve},
};

static void print_overview(FILE *out)
{
    fputs("bobbin keeps the state of Hadoop YARN's ResourceManager.\n\nUsage: bobbin COMMAND [OPTION...]\n\n", out);
    for (const struct command_row *row = commands; row < commands + COUNT_OF(commands); row++)
        fprintf(out, "  %s%-*s %s\n", row->name, 25 - (int)strlen(row->name), row->operands, row->help);
    fputs("\n`bobbin COMMAND --help` lists a command's options, and `bobbin --version` shows the version.\n", out);
}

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
        return usage_error(job, error, "%s needs %s", row->name,
                           strstr(row->options, " server ") == NULL ? "--data DIR"
                                                                    : "either --data DIR or --server URL");
    return BOBBIN_OK;
}

static enum bobbin_code run(const struct command_row *row, int argc, char **argv, struct job *job,
                            struct bobbin_error *error)
{
    enum bobbin_code code = options_parse(argc, argv, row->options, &job->options, error);
    job->wrong_usage = code != BOBBIN_OK;
    if (code == BOBBIN_OK && job->options.help) {
        printf("%s.\n\nUsage: bobbin %s%s [OPTION...]\n\n", row->help, row->name, row->operands);
        options_print_help(row->options);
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

/* How many of `words`, which end with NULL, spell the row's name; 0 if they do not. */
static int words_naming(const struct command_row *row, char **words)
{
    const char *space = strchrnul(row->name, ' ');
    if (!bytes_equal(bytes_of_text(words[0]), bytes_of(row->name, (size_t)(space - row->name))))
        return 0;
    return *space == '\0' ? 1 : words[1] != NULL && strcmp(words[1], space + 1) == 0 ? 2 : 0;
}

/* Sets *count to how many of `words` name it. NULL if they start with no command. */
static const struct command_row *find_command(char **words, int *count)
{
    for (size_t i = COUNT_OF(commands); i-- > 0;) { /* Backwards, since a longer name follows the one it extends. */
        if ((*count = words_naming(&commands[i], words)) > 0)
            return &commands[i];
    }
    return NULL;
}

/* Those of one word, or with `first` the second words of those that start with it. */
static void print_command_names(const char *first)
{
    for (const struct command_row *row = commands; row < commands + COUNT_OF(commands); row++) {
        const char *space = strchr(row->name, ' ');
        if (first == NULL && space == NULL)
            puts(row->name);
        else if (first != NULL && space != NULL && words_naming(row, (char *[]){(char *)first, (char *)space + 1}) > 0)
            puts(space + 1);
    }
}

/* For the shell: what may stand in place of the last of `words`, a line each. */
static void print_completions(char **words, int count)
{
    bool is_option = words[count - 1][0] == '-';
    const struct command_row *row = find_command(words, &(int){0});
    if (count == 1 && is_option) {
        puts("--help\n--version");
    } else if (count <= 2 && !is_option) {
        print_command_names(count == 1 ? NULL : words[0]);
    } else if (row != NULL && is_option) {
        struct option_help option;
        for (size_t place = 0; options_next(row->options, &place, &option);)
            printf("--%s\n", option.name);
    }
}

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN); /* A limit on file size is then an error like a full disk. */
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
        print_overview(stdout);
        return EXIT_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("bobbin " BOBBIN_VERSION);
        return EXIT_OK;
    }
    if (strcmp(argv[1], "--manual") == 0) {
        manual_print(commands, COUNT_OF(commands));
        return EXIT_OK;
    }
    if (strcmp(argv[1], "--complete") == 0 && argc > 2) {
        print_completions(argv + 2, argc - 2);
        return EXIT_OK;
    }
    int words;
    const struct command_row *row = find_command(argv + 1, &words);
    if (row != NULL)
        return run_and_report(row, words, argc, argv);
    log_line(LOG_ERROR, "\"%s\" is not a command; one must come first. See `bobbin --help`", argv[1]);
    return EXIT_USAGE;
}
