#include "tests/bench/wide/wide.h"

struct bobbin_error failure;

enum { DEADLINE_MS = 600000 }; /* A slow call is a figure, not a failure. */

static const struct {
    const char *name;
    int count;
    const char *operands;
    scenario *run;
} scenarios[] = {
    {"fill-store", 6, "SEED APPS LIVE TOKENS RESERVATIONS FILES_OF_LAST_APP", fill_store},
    {"fill-cluster", 3, "APPS LIVE NODES", fill_cluster},
    {"record", 1, "APP", call_record},
    {"claim", 0, "", call_claim},
    {"load", 1, "RECORDS", call_load},
    {"life", 0, "", call_life},
    {"reservations", 1, "BEGUN_RESERVATION", call_reservations},
    {"report", 2, "KIND LEAST", call_report},
    {"keep-putting", 0, "", keep_putting},
    {"keep-reprioritising", 1, "APP", keep_reprioritising},
};

static void run(scenario *chosen, const char *place, const char *credentials, char **operands)
{
    struct bobbin_options options = {.data = place, .deadline_ms = DEADLINE_MS};
    if (*credentials != '\0')
        options = (struct bobbin_options){.url = place, .credentials = credentials, .deadline_ms = DEADLINE_MS};
    struct bobbin *client;
    TIME(bobbin_connect, &options, &client);
    chosen(client, operands);
    TIME_ONLY(bobbin_close, client);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        if (argc == 4 + scenarios[i].count && strcmp(argv[3], scenarios[i].name) == 0) {
            run(scenarios[i].run, argv[1], argv[2], argv + 4);
            return 0;
        }
    }
    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        warnx("usage: wide (DATA '' | URL CREDENTIALS) %s %s", scenarios[i].name, scenarios[i].operands);
    return 2;
}
