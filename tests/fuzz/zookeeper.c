/* An address leads to a root, a refused password is not quoted, and a node's id and layout lead back to such a node. */
#include "tests/fuzz/fuzz.h"
#include "tools/migrate/zookeeper_names.h"

void fuzz_seeds(struct arena *arena)
{
    (void)arena;
    fuzz_add_seed(bytes_of_text("zk1:2181, [::1]:2182/yarn/rmstore/" ZK_ROOT), (bytes){0});
    fuzz_add_seed(bytes_of_text("digest:rm:one, digest:ann:two\r\n"), (bytes){0});
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++) {
        struct record_id id = fuzz_sample_id(kind);
        for (int split = 0; split <= ZK_SPLIT_MAX; split++)
            fuzz_add_seed(bytes_of_text(ZK_NODE_OF(&id, split)), (bytes){0});
    }
}

static void check_address(bytes text, struct arena *arena)
{
    struct zk_address address;
    struct bobbin_error error;
    if (zk_address_parse(text, arena, &address, &error) != BOBBIN_OK)
        return;
    REQUIRE(address.server_count > 0 && address.root[0] == '/' && strstr(address.root, "//") == NULL);
    REQUIRE(strcmp(strrchr(address.root, '/'), "/" ZK_ROOT) == 0);
}

static void check_identities(bytes text, struct arena *arena)
{
    struct zk_identities identities;
    struct bobbin_error error, for_nothing;
    if (zk_identities_parse(text, arena, &identities, &error) == BOBBIN_OK) {
        REQUIRE(identities.count > 0);
        return;
    }
    REQUIRE(zk_identities_parse((bytes){0}, arena, &identities, &for_nothing) != BOBBIN_OK);
    REQUIRE(strcmp(error.message, for_nothing.message) == 0);
}

static void check_node(bytes path)
{
    struct zk_node node, again;
    struct bobbin_error error;
    if (zk_node_parse(path, &node, &error) != BOBBIN_OK || node.is_folder)
        return;
    char printed[NAME_PATH_MAX];
    REQUIRE(zk_node_parse(bytes_of_text(zk_node_print(&node.id, node.split, printed)), &again, &error) == BOBBIN_OK);
    REQUIRE(record_id_compare(&node.id, &again.id) == 0 && bytes_equal(node.id.plan, again.id.plan));
    REQUIRE(again.split == node.split);
}

void fuzz_one(bytes input, struct arena *arena)
{
    check_address(input, arena);
    check_identities(input, arena);
    check_node(input);
}
