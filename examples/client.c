/* libbobbin in brief: claims a new store that is being served, stores an epoch, and lists every record.
 *
 *     cc examples/client.c $(pkg-config --cflags --libs bobbin) -o client && ./client DIR
 */
#include <bobbin.h>
#include <stdio.h>

static enum bobbin_code print_record(void *context, const struct bobbin_record *record, struct bobbin_error *error)
{
    (void)error;
    fprintf(context, "%s %zu bytes\n", record->id, record->size);
    return BOBBIN_OK;
}

/* A ResourceManager's store has an epoch, which must never go back. */
static enum bobbin_code claim_if_new(struct bobbin *client, struct bobbin_error *error)
{
    struct bobbin_status status;
    if (bobbin_status(client, &status, error) != BOBBIN_OK)
        return error->code;
    if (status.records[BOBBIN_EPOCH] == 0)
        return bobbin_claim(client, "example", status.generation, error);
    *error = (struct bobbin_error){BOBBIN_HELD, "this store has an epoch already. Try the example on a new one"};
    return error->code;
}

int main(int argc, char **argv)
{
    struct bobbin_options options = {.data = argc > 1 ? argv[1] : "."};
    struct bobbin_change epoch = {.action = BOBBIN_PUT, .id = "epoch", .value = "\x08\x2a", .size = 2};
    struct bobbin *client = NULL;
    struct bobbin_error error;
    enum bobbin_code code = bobbin_connect(&options, &client, &error);
    if (code == BOBBIN_OK)
        code = claim_if_new(client, &error);
    if (code == BOBBIN_OK)
        code = bobbin_write(client, &epoch, 1, &error);
    if (code == BOBBIN_OK)
        code = bobbin_load(client, BOBBIN_ANY_KIND, print_record, stdout, NULL, &error);
    if (code != BOBBIN_OK)
        fprintf(stderr, "%s\n", error.message);
    bobbin_close(client);
    return code != BOBBIN_OK;
}
