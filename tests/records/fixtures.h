/* Records as the classes of Hadoop 3.4.1 serialize them, and short ways to write tests about records. */
#ifndef TESTS_RECORDS_FIXTURES_H
#define TESTS_RECORDS_FIXTURES_H

#include "records/json.h"
#include "records/message_json.h"
#include "tests/support/samples.h"

#include <criterion/criterion.h>
#include <stdlib.h>

/* In hexadecimal. Every secret is SAMPLE_SECRET. */
#define HADOOP_APP                                                                                                     \
    "0881d095ffbc31129e020a0908071080d095ffbc31120a776f726420636f756e741a06726f6f742e61220208032a8c010a390a076a6f"     \
    "622e6a6172122e0a240a046864667312026e6e18d43e22082f6a6f622e6a61722a0b616e6e3a68756e74657232100a18142002280312"     \
    "0768756e746572321a120a0773687566666c65120768756e7465723222130a0850415353574f5244120768756e746572322a0b72756e"     \
    "2068756e74657232320708011203626f62420768756e746572323001380040024a2b08801010021a140a096d656d6f72792d6d621080"     \
    "101a024d6920001a0e0a0676636f72657310021a00200058008a013412012a1a2b08801010021a140a096d656d6f72792d6d62108010"     \
    "1a024d6920001a0e0a0676636f72657310021a002000200128011a03616e6e2082d095ffbc3132003800420e0a03636c69120768756e"     \
    "746572325000"
#define HADOOP_ATTEMPT                                                                                                 \
    "0a0d0a0908071080d095ffbc3110021288010a17120d0a0908071080d095ffbc311002188580808080a00412070a026e3110e93e1a07"     \
    "6e313a38303432222b08801010021a140a096d656d6f72792d6d621080101a024d6920001a0e0a0676636f72657310021a0020002a02"     \
    "080332260a026964120768756e746572321a0e436f6e7461696e6572546f6b656e22076e313a38303431380140001a11484454530000"     \
    "01016b0768756e7465723220062a0b687474703a2f2f726d2f3732003883d095ffbc3140024898ffffffffffffffff01508020580460"     \
    "84d095ffbc31680070097a0e0a096d656d6f72792d6d621080207a0a0a0676636f72657310047a070a03677075100182010a0a067663"     \
    "6f7265731009880106"
#define HADOOP_NEW_ATTEMPT                                                                                             \
    "0a0d0a0908071080d095ffbc3110022a034e2f4132003883d095ffbc314898f8ffffffffffffff0150005800600068007000880100"
#define HADOOP_RESERVATION                                                                                             \
    "0a520a380a340a2b08801010021a140a096d656d6f72792d6d621080101a024d6920001a0e0a0676636f72657310021a002000100118"     \
    "0120e807100210e80718882722076e696768746c792a0733363030303030120d08e80710d00f1a05088010100218e8072088272a0361"     \
    "6e6e300038ffffffffffffffffff01"
#define HADOOP_LEGACY_TOKEN "0003616e6e047961726e03626f628a018bcfe568008a018bcfe5680986012b8e012c0000018bcfe56805"
#define HADOOP_TOKEN                                                                                                   \
    "0a2c0a03616e6e12047961726e1a03626f622080d095ffbc312889d095ffbc3130d4fdffffffffffffff0138ac021085d095ffbc31"
#define HADOOP_TOKEN_ZERO "0a0b0a03616e6e12047961726e1005"
#define HADOOP_TOKEN_KEY "86012b8a018bcfe568000768756e74657232"
#define HADOOP_AMRM_KEYS "0a1408fbffffffffffffffff01120768756e74657232"
#define HADOOP_EPOCH "0811"
#define HADOOP_VERSION "08011005"

#define APP_ID "application_1700000000000_0007"
#define ATTEMPT_ID "appattempt_1700000000000_0007_000002"
#define RESERVATION_ID "reservation_1700000000000_0007"

static const struct fixture {
    const char *id, *hex;
} fixtures[] = {
    {APP_ID, HADOOP_APP},
    {ATTEMPT_ID, HADOOP_ATTEMPT},
    {ATTEMPT_ID, HADOOP_NEW_ATTEMPT},
    {RESERVATION_ID, HADOOP_RESERVATION},
    {"RMDelegationToken_-300", HADOOP_TOKEN},
    {"RMDelegationToken_-300", HADOOP_LEGACY_TOKEN},
    {"RMDelegationToken_0", HADOOP_TOKEN_ZERO},
    {"DelegationKey_-300", HADOOP_TOKEN_KEY},
    {"token-sequence", "fffffed4"},
    {"amrm-keys", HADOOP_AMRM_KEYS},
    {"epoch", HADOOP_EPOCH},
    {"version", HADOOP_VERSION},
};

/* Each test is a process of its own. */
static struct arena arena;
static struct bobbin_error error;

static inline void free_arena(void)
{
    arena_free(&arena);
}

static inline bytes from_hex(const char *hex)
{
    bytes value = bytes_of(arena_alloc(&arena, strlen(hex) / 2), strlen(hex) / 2);
    for (size_t i = 0; i < value.len; i++)
        value.data[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return value;
}

/* A reservation is in plan "p". */
static inline struct record_id id_of(const char *text)
{
    struct record_id id;
    bytes plan = bytes_of_text(text[0] == 'r' ? "p" : NULL);
    cr_assert_eq(record_id_parse(bytes_of_text(text), plan, &id, &error), BOBBIN_OK, "%s", error.message);
    return id;
}

/* A few bytes changed, and sometimes the end cut off. */
static inline bytes mutated(bytes original, unsigned short seed[3])
{
    bytes value = bytes_of(arena_copy(&arena, original.data, original.len), original.len);
    for (long changes = 1 + nrand48(seed) % 3; changes > 0 && value.len > 0; changes--)
        value.data[nrand48(seed) % value.len] ^= nrand48(seed) % 2 ? 1 << nrand48(seed) % 8 : nrand48(seed);
    if (nrand48(seed) % 8 == 0)
        value.len = nrand48(seed) % (value.len + 1);
    return value;
}

/* JSON in tests has ' for ", which saves the backslashes. */
static inline char *replaced(const char *text, char from, char to)
{
    char *copy = arena_text(&arena, bytes_of_text(text));
    for (char *at = copy; (at = strchr(at, from)) != NULL;)
        *at = to;
    return copy;
}

/* Frees `json`. */
static inline const char *dumped(json_t *json)
{
    char *dump = must(json_dumps(json, JSON_COMPACT));
    const char *text = replaced(dump, '"', '\'');
    free(dump);
    json_decref(json);
    return text;
}

static inline const char *message_text(const ProtobufCMessage *message)
{
    return dumped(message_to_json(message, true, &arena));
}

#define EXPECT_TEXT(actual, expected)                                                                                  \
    do {                                                                                                               \
        const char *actual_text = (actual);                                                                            \
        cr_expect_str_eq(actual_text, expected, "got %s\nnot %s", actual_text, expected);                              \
    } while (0)

#define EXPECT_WITHIN(actual, part)                                                                                    \
    do {                                                                                                               \
        const char *actual_text = (actual);                                                                            \
        cr_expect_not_null(strstr(actual_text, part), "%s\nlacks %s", actual_text, part);                              \
    } while (0)

#endif
