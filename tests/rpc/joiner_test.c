#include "rpc/server/joiner.h"

#include <criterion/criterion.h>
#include <endian.h>

TestSuite(joiner, .timeout = 60);

enum { GREETING_BYTES = 8, LENGTH_BYTES = 8, ID_BYTES = 4, STREAM_BYTES = 3 * JOINER_RECORD_BYTES };

static uint8_t given[STREAM_BYTES], sent[STREAM_BYTES];
static size_t given_size, sent_size, records;
static bytes refused;

/* Takes a record only at the second try, which must be the same, as OpenSSL demands. */
static bool send_reluctantly(void *context, bytes record)
{
    (void)context;
    cr_assert_leq(record.len, JOINER_RECORD_BYTES);
    if (refused.len == 0) {
        refused = bytes_of(memcpy(sent + sent_size, record.data, record.len), record.len);
        return false;
    }
    cr_assert(bytes_equal(record, refused));
    sent_size += record.len;
    records++;
    refused.len = 0;
    return true;
}

static void hand_over(struct joiner *joiner, size_t size)
{
    for (size_t end = given_size + size; given_size < end;)
        given_size += joiner_take(joiner, bytes_of(given + given_size, end - given_size), send_reluctantly, NULL);
}

static size_t records_of_message(struct joiner *joiner, size_t body_size)
{
    size_t before = records;
    uint64_t length = htobe64(ID_BYTES + body_size);
    memcpy(given + given_size, &length, sizeof length);
    hand_over(joiner, LENGTH_BYTES);
    hand_over(joiner, ID_BYTES);
    hand_over(joiner, body_size);
    cr_assert(bytes_equal(bytes_of(sent, sent_size), bytes_of(given, given_size)));
    return records - before;
}

Test(joiner, a_message_goes_out_whole_in_the_fewest_records_though_each_is_refused_once)
{
    for (size_t i = 0; i < sizeof given; i++)
        given[i] = (uint8_t)(i % 251);
    struct joiner joiner = joiner_start();
    hand_over(&joiner, GREETING_BYTES);
    cr_assert_eq(sent_size, GREETING_BYTES);
    cr_expect_eq(records_of_message(&joiner, 0), 1);
    cr_expect_eq(records_of_message(&joiner, LENGTH_BYTES), 1);
    cr_expect_eq(records_of_message(&joiner, JOINER_RECORD_BYTES - JOINER_HEAD_BYTES), 1);
    cr_expect_eq(records_of_message(&joiner, JOINER_RECORD_BYTES - JOINER_HEAD_BYTES + LENGTH_BYTES), 2);
    cr_expect_eq(records_of_message(&joiner, 1), 1);
}
