#include "records/ids.h"
#include "tests/records/fixtures.h"

TestSuite(ids, .timeout = 60, .fini = free_arena);

#define APP (&yarn__application_id__descriptor)
#define ATTEMPT (&yarn__application_attempt_id__descriptor)
#define RESERVATION (&yarn__reservation_id__descriptor)
#define CONTAINER (&yarn__container_id__descriptor)
#define NODE (&yarn__node_id__descriptor)

static const char *respelled(const ProtobufCMessageDescriptor *type, const char *text)
{
    const ProtobufCMessage *id = id_parse(&arena, type, bytes_of_text(text));
    return id == NULL ? "refused" : (const char *)id_print(&arena, id).data;
}

Test(ids, are_read_and_written_as_hadoop_does)
{
    static const struct {
        const ProtobufCMessageDescriptor *type;
        const char *text, *expected;
    } cases[] = {
        {APP, "application_1_7", "application_1_0007"},
        {APP, "application_+1_-3", "application_1_-0003"},
        {APP, "application_1_-2147483648", "application_1_-2147483648"},
        {APP, "application_1_2147483648", "refused"},
        {APP, "application_18446744073709551617_1", "refused"},
        {APP, "application_1_7_", "refused"},
        {APP, "application_1_ 7", "refused"},
        {APP, "Application_1_7", "refused"},
        {APP, "appattempt_1_1_1", "refused"},
        {APP, "", "refused"},
        {ATTEMPT, "appattempt_1_12345_-2", "appattempt_1_12345_-000002"},
        {RESERVATION, "reservation_1_9223372036854775807", "reservation_1_9223372036854775807"},
        {RESERVATION, "reservation_1_7__", "reservation_1_0007"},
        {CONTAINER, "container_e17_1410901177871_0001_01_000005", "container_e17_1410901177871_0001_01_000005"},
        {CONTAINER, "container_e5_1_1_123_1234567", "container_e05_1_0001_123_1234567"},
        {CONTAINER, "container_e0_1_1_1_1", "container_1_0001_01_000001"},
        {CONTAINER, "container_e8388608_1_1_1_1", "container_1_0001_01_000001"},
        {CONTAINER, "container_1_1_1_1099511627777", "container_e01_1_0001_01_000001"},
        {CONTAINER, "container_1_1_1_-1", "container_1_0001_01_1099511627775"},
        {CONTAINER, "container_1_1_1", "refused"},
        {CONTAINER, "container_e_1_1_1_1", "refused"},
        {CONTAINER, "container_1_1_1_1_", "refused"},
        {NODE, " n1.example :8041", "n1.example:8041"},
        {NODE, "h:-1", "h:-1"},
        {NODE, "h:99999:", "h:99999"},
        {NODE, ":1", ":1"},
        {NODE, "[::1]:80", "refused"},
        {NODE, "h:", "refused"},
        {NODE, "h: 1", "refused"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_TEXT(respelled(cases[i].type, cases[i].text), cases[i].expected);
}

Test(ids, a_container_id_holds_its_epoch_above_forty_bits)
{
    Yarn__ContainerId *id =
        container_id_new(&arena, attempt_id_new(&arena, application_id_new(&arena, 1, 7), 2), 17, 5);
    cr_expect_eq(id->id, 18691697672197);
    cr_expect_eq(container_id_epoch(id), 17);
    cr_expect_eq(container_id_sequence(id), 5);
}

Test(ids, the_longest_fit_their_buffers)
{
    const char *container = "container_e8388607_-9223372036854775808_-2147483648_-2147483648_1099511627775";
    cr_expect_lt(strlen(container), RECORD_ID_TEXT_MAX);
    EXPECT_TEXT(respelled(CONTAINER, container), container);
}

Test(ids, are_ordered_by_their_numbers_and_not_their_text)
{
    static const struct {
        const ProtobufCMessageDescriptor *type;
        const char *lower, *higher;
    } cases[] = {
        {APP, "application_1_9999", "application_1_10000"},
        {APP, "application_9_2", "application_10_1"},
        {APP, "application_1_-2147483648", "application_1_1"},
        {ATTEMPT, "appattempt_1_1_9", "appattempt_1_2_1"},
        {ATTEMPT, "appattempt_1_1_1", "appattempt_1_1_2"},
        {RESERVATION, "reservation_1_1", "reservation_1_4294967296"},
        {CONTAINER, "container_e01_1_1_1_9", "container_e02_1_1_1_1"},
        {CONTAINER, "container_e02_1_1_1_9", "container_e01_1_1_2_1"},
        {NODE, "a:9", "a:10"},
        {NODE, "a:9", "ab:1"},
        {NODE, "\U0001F600:1", "\uFF21:1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const ProtobufCMessage *lower = must(id_parse(&arena, cases[i].type, bytes_of_text(cases[i].lower)));
        const ProtobufCMessage *higher = must(id_parse(&arena, cases[i].type, bytes_of_text(cases[i].higher)));
        cr_expect(id_compare(lower, higher) < 0 && id_compare(higher, lower) > 0, "%s", cases[i].lower);
        cr_expect_eq(id_compare(lower, lower), 0);
    }
}

Test(ids, every_kind_reads_back_what_it_writes)
{
    unsigned short seed[3] = {1};
    for (int round = 0; round < 5000; round++) {
        struct record_id id = {.kind = BOBBIN_APP + round % (BOBBIN_KINDS - 1)}, again;
        if (id.kind <= BOBBIN_TOKEN_KEY)
            id.number = jrand48(seed) >> nrand48(seed) % 32;
        if (id.kind <= BOBBIN_RESERVATION)
            id.cluster_timestamp = jrand48(seed) * jrand48(seed) >> nrand48(seed) % 64;
        if (id.kind == BOBBIN_ATTEMPT)
            id.attempt = (int32_t)(jrand48(seed) >> nrand48(seed) % 32);
        char text[RECORD_ID_TEXT_MAX];
        size_t length = record_id_print(&id, text);
        cr_assert_eq(record_id_parse(bytes_of(text, length), (bytes){0}, &again, &error), BOBBIN_OK, "%s", text);
        cr_assert_eq(record_id_compare(&id, &again), 0, "%s", text);
    }
}

Test(ids, a_malformed_one_is_quoted_safely_beside_an_example)
{
    struct record_id id;
    cr_assert_eq(record_id_parse(bytes_of("appattempt_1\0", 13), (bytes){0}, &id, &error), BOBBIN_MALFORMED);
    EXPECT_TEXT(error.message, "\"appattempt_1\\x00\" is not a valid attempt id; one looks like " ATTEMPT_ID);
    cr_expect_eq(record_id_parse(bytes_of_text("epochs"), (bytes){0}, &id, &error), BOBBIN_MALFORMED);
}

Test(ids, a_plan_is_short_plain_text_beside_a_reservation)
{
    struct record_id id;
    bytes reservation = bytes_of_text(RESERVATION_ID);
    char name[RECORD_PLAN_MAX + 1];
    memset(name, 'p', sizeof name);
    cr_expect_eq(record_id_parse(reservation, bytes_of(name, RECORD_PLAN_MAX), &id, &error), BOBBIN_OK);
    cr_expect_eq(record_id_parse(reservation, bytes_of(name, sizeof name), &id, &error), BOBBIN_MALFORMED);
    cr_expect_eq(record_id_parse(reservation, bytes_of("a\0b", 3), &id, &error), BOBBIN_MALFORMED);
    cr_expect_eq(record_id_parse(bytes_of_text(APP_ID), bytes_of_text("p"), &id, &error), BOBBIN_MALFORMED);
}

Test(ids, a_kind_answers_to_both_its_names_in_any_case)
{
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++) {
        cr_expect_eq(record_kind_named(record_kind_name(kind)), kind);
        cr_expect_eq(record_kind_named(record_kind_plural(kind)), kind);
    }
    cr_expect_eq(record_kind_named("APPS"), BOBBIN_APP);
    cr_expect_eq(record_kind_named("jobs"), BOBBIN_ANY_KIND);
}
