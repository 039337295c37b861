/* The calls of bobbin.h. */
#include "tests/bench/wide/wide.h"

static enum bobbin_code keep_record(void *context, const struct bobbin_record *record, struct bobbin_error *unused)
{
    (void)unused;
    struct bobbin_change *put = context;
    put->value = memcpy(must(malloc(record->size)), record->value, record->size);
    put->size = record->size;
    return BOBBIN_OK;
}

static void keep_code(void *code, const struct bobbin_error *result)
{
    *(enum bobbin_code *)code = result->code;
}

void call_record(struct bobbin *client, char **operands)
{
    struct bobbin_change put = {.action = BOBBIN_PUT, .id = operands[0]};
    struct bobbin_status status;
    enum bobbin_code outcome = BOBBIN_OUTCOME_UNKNOWN;
    TIME(bobbin_status, client, &status);
    TIME(bobbin_get, client, put.id, NULL, keep_record, &put);
    TIME(bobbin_write, client, &put, 1);
    TIME(bobbin_write_async, client, &put, 1, keep_code, &outcome);
    TIME_ONLY(bobbin_drain, client);
    EXPECT(status.records[BOBBIN_APP] > 0 && put.size > 0 && outcome == BOBBIN_OK);
    free((void *)put.value);
}

void call_claim(struct bobbin *client, char **operands)
{
    (void)operands;
    TIME(bobbin_claim, client, "wide", 0);
}

static enum bobbin_code count_record(void *count, const struct bobbin_record *record, struct bobbin_error *unused)
{
    (void)record;
    (void)unused;
    ++*(int *)count;
    return BOBBIN_OK;
}

void call_load(struct bobbin *client, char **operands)
{
    int count = 0;
    TIME(bobbin_load, client, BOBBIN_ANY_KIND, count_record, &count, NULL);
    EXPECT(count >= number_in(operands[0]));
}
