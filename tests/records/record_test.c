#include "records/codec.h"
#include "records/security.pb-c.h"
#include "tests/records/fixtures.h"

TestSuite(record, .timeout = 60, .fini = free_arena);

/* Nothing but application_1_0007. */
#define BARE_APP "12060a0408071001"

static struct record_facts facts;

static const char *verdict(enum bobbin_kind kind, const char *hex)
{
    if (record_inspect(kind, from_hex(hex), &arena, &facts, &error) == BOBBIN_OK)
        return facts.live ? "live" : "accepted";
    cr_expect_eq(error.code, BOBBIN_MALFORMED);
    return error.message;
}

static bool holds_secret(bytes value)
{
    return memmem(value.data, value.len, SAMPLE_SECRET, strlen(SAMPLE_SECRET)) != NULL;
}

static bytes redacted(enum bobbin_kind kind, bytes value)
{
    bytes out;
    cr_assert_eq(record_redact(kind, value, &arena, &out, &error), BOBBIN_OK, "%s", error.message);
    return out;
}

Test(record, what_hadoop_writes_is_accepted_under_its_own_id_only)
{
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        struct record_id id = id_of(fixtures[i].id);
        bytes value = from_hex(fixtures[i].hex);
        cr_expect_eq(record_check(&id, value, &arena, &facts, &error), BOBBIN_OK, "%s", error.message);
        cr_expect_eq(facts.has_id, id.kind != BOBBIN_RESERVATION);
        if (id.kind == BOBBIN_RESERVATION || id.kind > BOBBIN_TOKEN_KEY)
            continue;
        id.number++;
        cr_expect_eq(record_check(&id, value, &arena, &facts, &error), BOBBIN_MALFORMED);
        EXPECT_WITHIN(error.message, arena_printf(&arena, "own id is %s", fixtures[i].id));
    }
}

Test(record, a_sample_of_every_kind_is_valid_and_always_the_same)
{
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++) {
        struct record_id id = id_of(RECORD_ID_SHOWN((&(struct record_id){kind, 1, 7, 2, {0}})));
        bytes value = sample_record(&arena, &id);
        cr_expect_eq(record_check(&id, value, &arena, &facts, &error), BOBBIN_OK, "%s", error.message);
        cr_expect(bytes_equal(value, sample_record(&arena, &id)));
    }
}

Test(record, nothing_but_the_id_is_demanded)
{
    EXPECT_TEXT(verdict(BOBBIN_APP, BARE_APP), "live");
    EXPECT_TEXT(verdict(BOBBIN_APP, "12080a04080010002a00"), "live");
    EXPECT_TEXT(verdict(BOBBIN_ATTEMPT, "0a080a04080710011002"), "accepted");
    EXPECT_TEXT(verdict(BOBBIN_RESERVATION, ""), "accepted");
}

Test(record, one_without_its_id_is_refused)
{
    EXPECT_TEXT(verdict(BOBBIN_APP, ""), "the app record holds no id");
    EXPECT_TEXT(verdict(BOBBIN_APP, "12020a00"), "the app record holds no id");
    EXPECT_TEXT(verdict(BOBBIN_ATTEMPT, ""), "the attempt record holds no id");
    EXPECT_TEXT(verdict(BOBBIN_ATTEMPT, "0a021002"), "the attempt record holds no id");
    EXPECT_TEXT(verdict(BOBBIN_TOKEN, ""), "the token record holds no id");
}

Test(record, a_reservation_needs_a_plan_and_any_id_inside_must_agree)
{
    struct record_id id = id_of("reservation_1_7");
    cr_expect_eq(record_check(&id, from_hex("420408071001"), &arena, &facts, &error), BOBBIN_OK);
    cr_expect_eq(record_check(&id, from_hex("420408081001"), &arena, &facts, &error), BOBBIN_MALFORMED);
    id.plan = (bytes){0};
    cr_expect_eq(record_check(&id, from_hex(HADOOP_RESERVATION), &arena, &facts, &error), BOBBIN_MALFORMED);
    EXPECT_TEXT(error.message, "reservation_1_0007: a reservation needs a plan");
}

Test(record, an_app_is_live_until_it_has_a_state_that_java_knows)
{
    EXPECT_TEXT(verdict(BOBBIN_APP, BARE_APP "2808"), "accepted");
    EXPECT_TEXT(verdict(BOBBIN_APP, BARE_APP "2805"), "accepted"); /* RUNNING */
    EXPECT_TEXT(verdict(BOBBIN_APP, BARE_APP "2800"), "live");
    EXPECT_TEXT(verdict(BOBBIN_APP, BARE_APP "2863"), "live");
    EXPECT_TEXT(verdict(BOBBIN_APP, BARE_APP "28082863"), "accepted");
}

Test(record, a_message_given_in_two_parts_is_merged)
{
    EXPECT_TEXT(verdict(BOBBIN_APP, BARE_APP "12040a020809"), "live");
    EXPECT_TEXT(RECORD_ID_SHOWN(&facts.id), "application_1_0009");
}

Test(record, what_java_cannot_parse_is_refused_with_the_place)
{
    EXPECT_WITHIN(verdict(BOBBIN_APP, BARE_APP "4200"), "RPCCallerContext lacks its context");
    EXPECT_WITHIN(verdict(BOBBIN_APP, BARE_APP "12042a020aff"), "ContainerLaunchContext is cut short");
    EXPECT_WITHIN(verdict(BOBBIN_APP, BARE_APP "12072a053a031201ff"), "error_codes has the wrong wire type");
    EXPECT_WITHIN(verdict(BOBBIN_APP, BARE_APP "800000"), "is not protobuf");       /* Field 0, in two bytes. */
    EXPECT_WITHIN(verdict(BOBBIN_APP, BARE_APP "808080801000"), "is not protobuf"); /* Field 0 in 32 bits. */
    EXPECT_WITHIN(verdict(BOBBIN_APP, HADOOP_ATTEMPT), "submit_time has the wrong wire type");
    EXPECT_WITHIN(verdict(BOBBIN_ATTEMPT, HADOOP_APP), "attemptId has the wrong wire type");
}

static const char *verdict_on_renewer(const char *renewer)
{
    const char *hex = arena_printf(&arena, "0a%02zx12%02zx", strlen(renewer) + 2, strlen(renewer));
    for (; *renewer != '\0'; renewer++)
        hex = arena_printf(&arena, "%s%02x", hex, *renewer);
    return verdict(BOBBIN_TOKEN, hex);
}

Test(record, a_token_is_refused_if_hadoop_would_throw_on_its_renewer)
{
    static const char *const valid[] = {"", "yarn", "/a//", "yarn@REALM", "yarn/host@REALM"};
    static const char *const malformed[] = {"@arn", "yar@", "a@b@c", "a@b/c", "/a@b", "a/@b", "a/b/c@d"};
    for (size_t i = 0; i < COUNT_OF(valid); i++)
        EXPECT_TEXT(verdict_on_renewer(valid[i]), "accepted");
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        EXPECT_WITHIN(verdict_on_renewer(malformed[i]), "not a valid Kerberos name");
}

Test(record, one_that_is_too_dense_to_unpack_is_refused)
{
    bytes empty_intervals = bytes_of(arena_alloc(&arena, 16 << 20), 16 << 20);
    for (size_t i = 0; i < empty_intervals.len; i++)
        empty_intervals.data[i] = i % 2 == 0 ? 0x12 : 0;
    cr_expect_eq(record_inspect(BOBBIN_RESERVATION, empty_intervals, &arena, &facts, &error), BOBBIN_MALFORMED);
    EXPECT_WITHIN(error.message, "too much memory");
}

Test(record, the_kinds_that_are_not_protobuf_are_checked_to_the_last_byte)
{
    EXPECT_WITHIN(verdict(BOBBIN_TOKEN, HADOOP_LEGACY_TOKEN "00"), "not a valid token record");
    EXPECT_WITHIN(verdict(BOBBIN_TOKEN, "0003616e6e"), "not a valid token record");
    EXPECT_WITHIN(verdict(BOBBIN_TOKEN_KEY, "01010301"), "not a valid token-key record");
    EXPECT_WITHIN(verdict(BOBBIN_TOKEN_KEY, "0101fe"), "not a valid token-key record");
    EXPECT_WITHIN(verdict(BOBBIN_TOKEN_KEY, "8b01000000000100"), "not a valid token-key record");
    EXPECT_WITHIN(verdict(BOBBIN_TOKEN_SEQUENCE, "000007"), "not a valid token-sequence record");
    EXPECT_WITHIN(verdict(BOBBIN_PROXY_CERTIFICATE, "3000"), "expected an X.509 certificate");
    EXPECT_WITHIN(verdict(BOBBIN_PROXY_KEY, ""), "expected an RSA key");
    EXPECT_WITHIN(verdict(BOBBIN_ANY_KIND, ""), "no kind of record");
}

Test(record, the_numbers_of_a_token_key_are_coded_as_hadoop_does)
{
    static const struct {
        int64_t expiry;
        const char *hex;
    } cases[] = {
        {-112, "0190ff"},
        {-113, "018770ff"},
        {127, "017fff"},
        {128, "018f80ff"},
        {-256, "0187ffff"},
        {-257, "01860100ff"},
        {65536, "018d010000ff"},
        {INT64_MAX, "01887fffffffffffffffff"},
        {INT64_MIN, "01807fffffffffffffffff"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ProtobufCMessage *key;
        cr_assert_eq(record_unpack(BOBBIN_TOKEN_KEY, from_hex(cases[i].hex), &arena, &key, &error), BOBBIN_OK);
        cr_expect_eq(((Yarn__DelegationKey *)key)->expiry_date, cases[i].expiry);
        cr_expect(bytes_equal(record_pack(BOBBIN_TOKEN_KEY, key, &arena), from_hex(cases[i].hex)));
    }
}

Test(record, redaction_leaves_a_valid_record_without_a_secret)
{
    int with_secrets = 0;
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        struct record_id id = id_of(fixtures[i].id);
        with_secrets += holds_secret(from_hex(fixtures[i].hex));
        bytes value = redacted(id.kind, from_hex(fixtures[i].hex));
        cr_expect_not(holds_secret(value), "%s", fixtures[i].id);
        cr_expect_eq(record_check(&id, value, &arena, &facts, &error), BOBBIN_OK, "%s", error.message);
    }
    cr_expect_eq(with_secrets, 4);
}

Test(record, redaction_drops_unknown_fields_at_every_depth)
{
    bytes value = from_hex("12090a0708071001a00601a00602");
    cr_expect(bytes_equal(redacted(BOBBIN_APP, value), from_hex(BARE_APP)));
}

Test(record, whatever_is_accepted_can_be_redacted_and_keeps_its_id)
{
    unsigned short seed[3] = {2};
    int accepted = 0;
    for (size_t round = 0; round < 30000; round++, arena_reset(&arena)) {
        const struct fixture *fixture = &fixtures[round % COUNT_OF(fixtures)];
        enum bobbin_kind kind = id_of(fixture->id).kind;
        bytes value = mutated(from_hex(fixture->hex), seed);
        struct record_facts after;
        if (record_inspect(kind, value, &arena, &facts, &error) != BOBBIN_OK)
            continue;
        accepted++;
        cr_assert_eq(record_inspect(kind, redacted(kind, value), &arena, &after, &error), BOBBIN_OK, "round %zu",
                     round);
        cr_assert_eq(record_id_compare(&facts.id, &after.id), 0, "round %zu", round);
    }
    cr_expect_gt(accepted, 3000);
}
