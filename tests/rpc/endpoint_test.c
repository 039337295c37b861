#include "base/bytes.h"
#include "rpc/endpoint.h"

#include <criterion/criterion.h>

TestSuite(endpoint, .timeout = 60);

#define URL "tls+tcp://a:7400"

Test(endpoint, a_member_may_have_names_and_addresses_of_either_family)
{
    struct bobbin_error error;
    cr_expect_eq(endpoint_check_member("a:7401", URL, &error), BOBBIN_OK);
    cr_expect_eq(endpoint_check_member("rm-1.Example.org:1", "tls+tcp://127.0.0.1:65535", &error), BOBBIN_OK);
    cr_expect_eq(endpoint_check_member("[::1]:7401", "tls+tcp://[::1]:7400", &error), BOBBIN_OK);
}

Test(endpoint, a_members_address_that_nobody_could_dial_is_refused_with_the_cause)
{
    static const struct {
        const char *peer, *url, *cause;
    } cases[] = {
        {"", URL, "port"},
        {"a", URL, "port"},
        {"a:0", URL, "port"},
        {"a:65536", URL, "port"},
        {"a:7401 ", URL, "port"},
        {":7401", URL, "wildcard"},
        {"*:7401", URL, "wildcard"},
        {"0:7401", URL, "wildcard"},
        {"0.0.0.0:7401", URL, "wildcard"},
        {"[::]:7401", URL, "wildcard"},
        {"::1:7401", URL, "brackets"},
        {"[a]:7401", URL, "no IPv6"},
        {"[:7401", URL, "brackets"},
        {"a:1,b:2", URL, "one host"},
        {"tcp://a:7401", URL, "just HOST:PORT"},
        {"A:7400", URL, "another port"},
        {"a:7401", "tcp://127.0.0.1:7400", "tls+tcp://"},
        {"a:7401", "a:7400", "tls+tcp://"},
        {"a:7401", "tls+tcp://a", "port"},
        {"a:7401", "tls+tcp://a:7400/path", "port"},
        {"a:7401", "tls+tcp://0.0.0.0:7400", "wildcard"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bobbin_error error;
        cr_assert_eq(endpoint_check_member(cases[i].peer, cases[i].url, &error), BOBBIN_MALFORMED, "case %zu", i);
        cr_expect_not_null(strstr(error.message, cases[i].cause), "%s", error.message);
    }
}
