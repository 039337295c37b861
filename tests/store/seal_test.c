#include "store/seal.h"

#include <criterion/criterion.h>

static struct sealer sealer, reader;
static uint8_t buffer[3000];
static const bytes value = {sizeof buffer, buffer};

static void free_sealers(void)
{
    sealer_free(&sealer);
    sealer_free(&reader);
}

TestSuite(store_seal, .fini = free_sealers);

static void assert_seals_rightly(const char *key)
{
    bytes opened;
    cr_assert(unseal(&reader, bytes_of_text(key), seal(&sealer, bytes_of_text(key), value), &opened));
    cr_assert(bytes_equal(opened, value));
}

Test(store_seal, what_is_sealed_ahead_serves_only_the_same_key_and_contents)
{
    seal_ahead(&sealer, bytes_of_text("a"), value);
    assert_seals_rightly("a");
    assert_seals_rightly("b");
    seal_ahead(&sealer, bytes_of_text("a"), value);
    buffer[sizeof buffer - 1]++;
    assert_seals_rightly("a");
}

Test(store_seal, what_is_sealed_ahead_is_dropped_by_a_read_in_between)
{
    bytes opened;
    seal_ahead(&sealer, bytes_of_text("a"), value);
    cr_assert(unseal(&sealer, bytes_of_text("b"), seal(&reader, bytes_of_text("b"), bytes_of(buffer, 300)), &opened));
    assert_seals_rightly("a");
}
