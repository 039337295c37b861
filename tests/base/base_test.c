#include "base/text.h"
#include "rpc/protocol.pb-c.h"
#include "tests/support/scratch.h"

TestSuite(base, .fini = scratch_remove, .timeout = 60);

Test(base, escaping_leaves_plain_text_and_disarms_the_rest)
{
    cr_assert_str_eq(TEXT_SHOWN(bytes_of_text("na\xc3\xafve job")), "na\xc3\xafve job");
    cr_assert_str_eq(TEXT_SHOWN(bytes_of("a\n\x1b[2J\0\xff\xc2\x9b", 10)), "a\\x0a\\x1b[2J\\x00\\xff\\xc2\\x9b");
    const uint8_t right_to_left_override[] = {0xe2, 0x80, 0xae};
    cr_assert_not(text_is_plain(bytes_of(right_to_left_override, 3)));
    cr_assert_str_eq(text_escape(bytes_of_text("0123456789abcdef"), (char[12]){0}, 12), "01234...");
}

Test(base, sizes_are_shown_in_binary_units)
{
    cr_assert_str_eq(SIZE_SHOWN(1023), "1023 B");
    cr_assert_str_eq(SIZE_SHOWN(3 << 19), "1.5 MiB");
    cr_assert_str_eq(SIZE_SHOWN(UINT64_MAX), "16.0 EiB");
}

Test(base, an_array_in_an_arena_keeps_its_items_as_it_grows)
{
    size_t *numbers = NULL, count = 0;
    for (size_t i = 0; i < 50000; i++)
        ARENA_APPEND(&scratch_arena, numbers, count, i * i);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += numbers[i] != i * i;
    cr_assert(count == 50000 && wrong == 0);
}

Test(base, a_message_that_would_swell_is_not_unpacked)
{
    static const uint8_t status_with_one_alarm[] = {0x4a, 2, 0x22, 0};
    bytes merging = bytes_of(arena_alloc(&scratch_arena, 1 << 16), 1 << 16);
    for (size_t i = 0; i < merging.len; i++)
        merging.data[i] = status_with_one_alarm[i % 4];
    cr_assert_not_null(arena_unpack(&scratch_arena, &rpc__reply__descriptor, bytes_of(merging.data, 20)));
    cr_assert_null(arena_unpack(&scratch_arena, &rpc__reply__descriptor, merging));
    cr_assert_lt(scratch_arena.allocated, 20 << 20);
}

Test(base, a_file_is_read_up_to_its_limit)
{
    const char *path = scratch_path("file");
    bytes contents;
    ASSERT_FAILS(file_read(path, 10, &scratch_arena, &contents, &last_error), BOBBIN_NOT_FOUND, path);
    ASSERT_OK(file_replace(scratch_path("."), "file", bytes_of_text("0123456789"), &last_error));
    ASSERT_OK(file_read(path, 10, &scratch_arena, &contents, &last_error));
    cr_assert_str_eq((char *)contents.data, "0123456789");
    ASSERT_FAILS(file_read(path, 9, &scratch_arena, &contents, &last_error), BOBBIN_TOO_LARGE, "9 B");
}
