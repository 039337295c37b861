#include "tests/records/fixtures.h"

TestSuite(json, .timeout = 60, .fini = free_arena);

static struct record_id id;
static bytes value;

static const char *shown(const char *id_text, bytes record, bool show_secrets)
{
    struct record_id record_id = id_of(id_text);
    json_t *json;
    cr_assert_eq(record_to_json(&record_id, record, show_secrets, &json, &error), BOBBIN_OK, "%s", error.message);
    return dumped(json);
}

/* The record as it is shown afterwards, or the error. */
static const char *read_with_id(struct record_id known, bool has_id, const char *text)
{
    json_t *json = json_loads(replaced(text, '\'', '"'), JSON_DECODE_ANY, NULL);
    cr_assert_not_null(json, "%s", text);
    id = known;
    enum bobbin_code code = record_from_json(json, &id, has_id, &arena, &value, &error);
    json_decref(json);
    return code == BOBBIN_OK ? shown(RECORD_ID_SHOWN(&id), value, true) : error.message;
}

static const char *read_as(enum bobbin_kind kind, const char *text)
{
    return read_with_id((struct record_id){.kind = kind}, false, text);
}

static const char *read_app(const char *fields)
{
    return read_as(BOBBIN_APP, arena_printf(&arena, "{'id':'application_1_1',%s}", fields));
}

static const char *read_launch(const char *fields)
{
    return read_app(arena_printf(&arena, "'application_submission_context':{'am_container_spec':{%s}}", fields));
}

static bytes round_trip(struct record_id original, bytes record)
{
    json_t *json;
    cr_assert_eq(record_to_json(&original, record, true, &json, &error), BOBBIN_OK, "%s", error.message);
    char *text = must(json_dumps(json, 0));
    json_decref(json);
    json = json_loads(text, 0, NULL);
    free(text);
    id = (struct record_id){.kind = original.kind};
    cr_assert_eq(record_from_json(json, &id, false, &arena, &value, &error), BOBBIN_OK, "%s", error.message);
    json_decref(json);
    cr_assert(record_id_compare(&id, &original) == 0 && bytes_equal(id.plan, original.plan));
    return value;
}

Test(json, an_app_shows_hadoops_values_and_hides_its_secrets)
{
    const char *text = shown(APP_ID, from_hex(HADOOP_APP), false);
    EXPECT_WITHIN(text, "{'id':'" APP_ID "','submit_time':'1700000000001','application_submission_context':{"
                        "'application_id':'" APP_ID "','application_name':'word count','queue':'root.a',");
    EXPECT_WITHIN(text, "'port':8020,'file':'/job.jar','userInfo':'<redacted>'},'size':'10'");
    EXPECT_WITHIN(text, "'tokens':'<redacted>','service_data':'<redacted>','environment':'<redacted>',"
                        "'command':'<redacted>','application_ACLs':[{'accessType':'APPACCESS_VIEW_APP','acl':'bob'}],"
                        "'tokens_conf':'<redacted>'},'cancel_tokens_when_complete':true");
    EXPECT_WITHIN(text, "'caller_context':{'context':'cli','signature':'<redacted>'}");
    cr_expect_null(strstr(text, "application_state"));
}

Test(json, an_attempt_shows_nested_ids_in_their_spelling)
{
    const char *text = shown(ATTEMPT_ID, from_hex(HADOOP_ATTEMPT), false);
    EXPECT_WITHIN(text, "'master_container':{'id':'container_e17_1700000000000_0007_02_000005','nodeId':'n1:8041'");
    EXPECT_WITHIN(text, "'container_token':'<redacted>'");
    EXPECT_WITHIN(text, "'app_attempt_tokens':'<redacted>','app_attempt_state':'RMATTEMPT_FAILED'");
}

Test(json, the_kinds_that_are_not_protobuf_have_fields_too)
{
    EXPECT_TEXT(shown("DelegationKey_-300", from_hex(HADOOP_TOKEN_KEY), true),
                "{'id':'DelegationKey_-300','key_id':-300,'expiry_date':'1700000000000','key':'aHVudGVyMg=='}");
    EXPECT_TEXT(shown("token-sequence", from_hex("fffffed4"), false), "{'id':'token-sequence','sequence_number':-300}");
    EXPECT_TEXT(shown("proxy-key", from_hex("01"), false), "{'id':'proxy-key','private_key':'<redacted>'}");
}

Test(json, what_hadoop_writes_comes_back_byte_for_byte_and_a_legacy_token_as_protobuf)
{
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        const char *expected = strcmp(fixtures[i].hex, HADOOP_LEGACY_TOKEN) == 0 ? HADOOP_TOKEN : fixtures[i].hex;
        bytes again = round_trip(id_of(fixtures[i].id), from_hex(fixtures[i].hex));
        cr_expect(bytes_equal(again, from_hex(expected)), "%s", fixtures[i].id);
    }
}

Test(json, every_kind_comes_back_whole_and_can_be_shown_after_redaction)
{
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++) {
        struct record_id sample_id = id_of(RECORD_ID_SHOWN((&(struct record_id){kind, 1, 7, 2, {0}})));
        bytes sample = sample_record(&arena, &sample_id), redacted;
        cr_expect(bytes_equal(round_trip(sample_id, sample), sample));
        cr_assert_eq(record_redact(kind, sample, &arena, &redacted, &error), BOBBIN_OK);
        cr_expect_null(strstr(shown(RECORD_ID_SHOWN(&sample_id), redacted, false), JSON_REDACTED));
    }
}

Test(json, odd_text_unknown_fields_and_unknown_enums_survive)
{
    bytes odd = from_hex("12060a04080710011a0361006228633201ffa00601");
    EXPECT_WITHIN(shown("application_1_7", odd, true), "'user':{'base64':'YQBi'},'application_state':99,"
                                                       "'diagnostics':{'base64':'/w=='},'unknown_fields':'oAYB'}");
    EXPECT_WITHIN(shown("application_1_7", odd, false), "'unknown_fields':'<redacted>'}");
    cr_expect(bytes_equal(round_trip(id_of("application_1_7"), odd), odd));
}

Test(json, an_id_that_its_spelling_would_change_stays_an_object)
{
    EXPECT_WITHIN(read_as(BOBBIN_ATTEMPT, "{'id':'" ATTEMPT_ID "','master_container':{'id':{'id':-1},"
                                          "'nodeId':{'host':'::1','port':1}}}"),
                  "{'id':{'id':'-1'},'nodeId':{'host':'::1','port':1}}");
}

Test(json, whatever_is_accepted_comes_back_with_the_same_fields)
{
    unsigned short seed[3] = {3};
    int accepted = 0;
    for (size_t round = 0; round < 12000; round++, arena_reset(&arena)) {
        const struct fixture *fixture = &fixtures[round % COUNT_OF(fixtures)];
        struct record_id original = id_of(fixture->id);
        bytes record = mutated(from_hex(fixture->hex), seed);
        if (record_check(&original, record, &arena, &(struct record_facts){0}, &error) != BOBBIN_OK)
            continue;
        accepted++;
        EXPECT_TEXT(shown(fixture->id, round_trip(original, record), true), shown(fixture->id, record, true));
    }
    cr_expect_gt(accepted, 1000);
}

Test(json, the_id_is_taken_from_whichever_place_gives_it)
{
    const char *expected = "{'id':'application_1_0001','application_submission_context':{"
                           "'application_id':'application_1_0001','queue':'default'},'user':'ann'}";
    EXPECT_TEXT(read_app("'user':'ann','application_submission_context':{'queue':'default'}"), expected);
    EXPECT_TEXT(read_as(BOBBIN_APP, "{'user':'ann','application_submission_context':{'queue':'default',"
                                    "'application_id':{'id':1,'cluster_timestamp':1}}}"),
                expected);
    EXPECT_TEXT(read_with_id(id_of("application_1_1"), true,
                             "{'user':'ann','application_submission_context':{'queue':'default'}}"),
                expected);
    EXPECT_TEXT(read_as(BOBBIN_EPOCH, "{'epoch':4}"), "{'id':'epoch','epoch':'4'}");
}

Test(json, ids_and_plans_must_be_there_and_agree)
{
    EXPECT_TEXT(read_as(BOBBIN_APP, "{}"), "id: is missing, and the app holds none");
    EXPECT_TEXT(read_as(BOBBIN_APP, "{'id':'epoch'}"), "id: epoch is of kind epoch, not app");
    EXPECT_WITHIN(read_app("'application_submission_context':{'application_id':'application_1_2'}"), "own id is");
    EXPECT_WITHIN(read_with_id(id_of(APP_ID), true, "{'id':'application_1_2'}"), APP_ID " was asked for");
    EXPECT_WITHIN(read_with_id(id_of(RESERVATION_ID), true, "{'plan':'q'}"), "\"p\" was asked for");
    EXPECT_WITHIN(read_as(BOBBIN_RESERVATION, "{'id':'" RESERVATION_ID "'}"), "needs a plan");
    EXPECT_WITHIN(read_as(BOBBIN_RESERVATION, "{'id':'" RESERVATION_ID "','plan':'a\\nb'}"), "control characters");
    EXPECT_WITHIN(read_app("'plan':'p'"), "takes no plan");
}

Test(json, names_and_numbers_may_be_spelled_loosely)
{
    EXPECT_WITHIN(read_app("'submitTime':5,'START_TIME':'-6','finish_time':1e3,'real-user':null,"
                           "'application_state':'rmapp_killed'"),
                  "'start_time':'-6','application_state':'RMAPP_KILLED','finish_time':'1000'}");
    EXPECT_WITHIN(read_app("'application_state':'Finished'"), "'RMAPP_FINISHED'");
    EXPECT_WITHIN(read_app("'applicationSubmissionContext':{'max_app_attempts':'3'}"), "'maxAppAttempts':3");
}

Test(json, a_mistake_is_reported_with_its_path)
{
    static const char *const cases[][2] = {
        {"'usr':'ann'", "usr: ApplicationStateData has no such field"},
        {"'user':'a','USER':'b'", "user: is given twice"},
        {"'ID':'application_1_1'", "id: is given twice"},
        {"'user':7", "user: expected a string"},
        {"'submit_time':1.5", "submit_time: expected a whole number"},
        {"'submit_time':'9223372036854775808'", "submit_time: expected a whole number that fits 64 bits"},
        {"'application_state':'DONE'", "application_state: expected one of RMAPP_NEW, RMAPP_NEW_SAVING,"},
        {"'application_timeouts':{}", "application_timeouts: expected an array"},
        {"'application_timeouts':[{},{'timeout':true}]", "application_timeouts[1].timeout: expected a whole number"},
        {"'caller_context':{}", "caller_context.context: is missing"},
        {"'caller_context':'x'", "caller_context: expected an object"},
        {"'application_submission_context':{'maxAppAttempts':2147483648}", ".maxAppAttempts: expected a whole number"},
        {"'application_submission_context':{'unmanaged_am':1}", ".unmanaged_am: expected true or false"},
        {"'application_submission_context':{'reservation_id':'x'}", ".reservation_id: is not a valid ReservationId"},
        {"'unknown_fields':'KAg='", "unknown_fields: expected protobuf fields that the message does not declare"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_WITHIN(read_app(cases[i][0]), cases[i][1]);
    EXPECT_TEXT(read_as(BOBBIN_APP, "[]"), "a record must be a JSON object");
}

Test(json, base64_must_be_exact)
{
    static const char *const cases[] = {"YQ", "Y=Q=", "YQ==YQ==", "====", "    ", "YQ*="};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_WITHIN(read_launch(arena_printf(&arena, "'tokens':'%s'", cases[i])), "expected a string of base64");
    EXPECT_WITHIN(read_launch("'tokens':''"), "{'tokens':''}");
}

Test(json, an_error_never_shows_a_secret)
{
    static const char *const cases[] = {"'tokens':'hunter2'", "'command':'hunter2'", "'environment':[{'hunter2':1}]"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EXPECT_WITHIN(read_launch(cases[i]), "application_submission_context.am_container_spec.");
        cr_expect_null(strstr(error.message, SAMPLE_SECRET), "%s", error.message);
    }
}

Test(json, a_redacted_record_is_refused_but_a_user_may_write_the_word)
{
    EXPECT_WITHIN(read_as(BOBBIN_APP, shown(APP_ID, from_hex(HADOOP_APP), false)), ".userInfo: is redacted");
    EXPECT_WITHIN(read_app("'unknown_fields':'<redacted>'"), "unknown_fields: is redacted");
    EXPECT_WITHIN(read_app("'user':'<redacted>'"), "'user':{'base64':'PHJlZGFjdGVkPg=='}");
}
