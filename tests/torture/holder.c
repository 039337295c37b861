/* A holder that keeps its pipeline full, for a test to pause. It prints the code of each write, in order, and ends a
 * while after the first refusal. Usage: holder DATA_DIRECTORY, or holder URLS CREDENTIALS_FILE */
#include "tests/support/samples.h"

#include <stdio.h>

enum { REFUSALS_TO_SEE = 500 };

static _Atomic int refusals;

static void print_outcome(void *context, const struct bobbin_error *result)
{
    fprintf(context, "%d\n", result->code);
    refusals += result->code != BOBBIN_OK;
}

int main(int argc, char **argv)
{
    struct bobbin *client = NULL;
    struct bobbin_error error;
    struct arena arena = {0};
    struct bobbin_options options = {.data = argv[argc - 1]};
    if (argc == 3)
        options = (struct bobbin_options){.url = argv[1], .credentials = argv[2]};
    enum bobbin_code code = bobbin_connect(&options, &client, &error);
    if (code == BOBBIN_OK)
        code = bobbin_claim(client, "A", 0, &error);
    for (struct record_id id = {BOBBIN_APP, 1, 0, 0, {0}}; code == BOBBIN_OK && refusals < REFUSALS_TO_SEE;
         id.number++) {
        bytes value = sample_app(&arena, &id, true, 0);
        struct bobbin_change change = {BOBBIN_PUT, RECORD_ID_SHOWN(&id), NULL, value.data, value.len, false};
        code = bobbin_write_async(client, &change, 1, print_outcome, stdout, &error);
        arena_reset(&arena);
    }
    if (code != BOBBIN_OK)
        fprintf(stderr, "%s\n", error.message);
    bobbin_close(client);
    arena_free(&arena);
    return code != BOBBIN_OK;
}
