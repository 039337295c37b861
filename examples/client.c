/* libbobbin in brief: claims the store in a data directory, stores an epoch, and lists every record.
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

int main(int argc, char **argv)
{
    struct bobbin_options options = {.data = argc > 1 ? argv[1] : "."};
    struct bobbin_change epoch = {.action = BOBBIN_PUT, .id = "epoch", .value = "\x08\x2a", .size = 2};
    struct bobbin *client = NULL;
    struct bobbin_error error;
    enum bobbin_code code = bobbin_connect(&options, &client, &error);
    if (code == BOBBIN_OK)
        code = bobbin_claim(client, "example", 0, &error);
    if (code == BOBBIN_OK)
        code = bobbin_write(client, &epoch, 1, &error);
    if (code == BOBBIN_OK)
        code = bobbin_load(client, BOBBIN_ANY_KIND, print_record, stdout, NULL, &error);
    if (code != BOBBIN_OK)
        fprintf(stderr, "%s\n", error.message);
    bobbin_close(client);
    return code != BOBBIN_OK;
}
