#include "tools/commands.h"

#define CONNECTION " data server credentials timeout "
#define JOINING CONNECTION "peer url journal json "
#define DEFINITION "name priority vcores containers gang size resource for from by every stage interpreter "

const struct command_row commands[] = {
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
     "Store each app, attempt or reservation in the files; - is stdin", command_put},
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
    {"export", " TARGET", 1, 1, CONNECTION "zk-auth zk-open zk-max-buffer force json ",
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

const size_t command_count = COUNT_OF(commands);

/* How many of `words`, which end with NULL, spell the row's name; 0 if they do not. */
static int words_naming(const struct command_row *row, char **words)
{
    const char *space = strchrnul(row->name, ' ');
    if (!bytes_equal(bytes_of_text(words[0]), bytes_of(row->name, (size_t)(space - row->name))))
        return 0;
    return *space == '\0' ? 1 : words[1] != NULL && strcmp(words[1], space + 1) == 0 ? 2 : 0;
}

const struct command_row *command_find(char **words, int *count)
{
    for (size_t i = command_count; i-- > 0;) { /* Backwards, since a longer name follows the one it extends. */
        if ((*count = words_naming(&commands[i], words)) > 0)
            return &commands[i];
    }
    return NULL;
}

const char *command_second_word(const struct command_row *row, const char *first)
{
    size_t length = strlen(first);
    return strncmp(row->name, first, length) == 0 && row->name[length] == ' ' ? row->name + length + 1 : NULL;
}
