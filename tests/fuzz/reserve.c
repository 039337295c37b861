/* Any options of `bobbin reserve`, one word to a line, give a message or a definition that can be sent. Whatever parses
 * as a time or a duration is shown as text that parses to the same. */
#include "scheduler/plans/wording.h"
#include "tests/fuzz/fuzz.h"
#include "tools/shared/definition.h"
#include "tools/shared/times.h"

#define ACCEPTED " name priority vcores containers gang size resource for from by every once stage interpreter "
#define NOW_MS INT64_C(1800000000000)

void fuzz_seeds(struct arena *arena)
{
    static const char *const seeds[] = {
        "--containers\n10\n--size\n1.5 GiB\n--for\n1h30m\n--from\nnow+2h\n--by\n2027-03-28T02:30\n-9",
        "--stage\ngang=2,containers=4,for=1.5 hours,gpu=1Ki\n--stage\nfor=9s\n--interpreter\norder\n--resource\ngpu=2",
        "--every\n1d\n--from\n22:00Z\n--by\n2027-10-31 02:30:00.5+01:00\n--for\n1w\n--priority\n-1\n--\nword",
    };
    (void)arena;
    for (size_t i = 0; i < COUNT_OF(seeds); i++)
        fuzz_add_seed(bytes_of_text(seeds[i]), (bytes){0});
}

static void check_word(const char *word)
{
    struct bobbin_error error;
    int64_t ms, again;
    if (time_parse(word, NOW_MS, NOW_MS, &ms, &error) == BOBBIN_OK && ms > 0 && ms < 100 * NOW_MS)
        REQUIRE(time_parse(TIME_SHOWN(ms), 0, 0, &again, &error) == BOBBIN_OK && again == ms);
    if (duration_parse(word, &ms, &error) == BOBBIN_OK)
        REQUIRE(duration_parse(DURATION_SHOWN(ms), &again, &error) == BOBBIN_OK && again == ms);
}

void fuzz_one(bytes input, struct arena *arena)
{
    char **words = NULL, *rest = arena_text(arena, input);
    size_t count = 0;
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
    for (char *word = "reserve"; word != NULL; word = strsep(&rest, "\n")) {
        check_word(word);
        ARENA_APPEND(arena, words, count, word);
    }
    ARENA_APPEND(arena, words, count, NULL);

    struct options options;
    struct bobbin_definition definition = {0};
    struct bobbin_error error;
    if (options_parse((int)count - 1, words, ACCEPTED, &options, &error) != BOBBIN_OK ||
        definition_amend(&definition, &options, NOW_MS, arena, &error) != BOBBIN_OK)
        return;
    REQUIRE(definition.stage_count > 0 && options.operands[options.operand_count] == NULL);
    for (const struct bobbin_stage *stage = definition.stages; definition.stage_count-- > 0; stage++)
        REQUIRE(stage->containers > 0 && stage->gang > 0 && stage->duration_ms > 0 && stage->size.memory_mb > 0);
}
