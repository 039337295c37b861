#include "base/system.h"
#include "tests/scheduler/config_checks.h"

CONFIG_SUITE(config_mappings);

#define TREE                                                                                                           \
    "root.queues=default,staff,ops\nroot.default.capacity=100\nroot.staff.queues=ann,j_dot_doe,dev\n"                  \
    "root.ops.queues=ann\nhadoop.user.group.static.mapping.overrides=ann=staff,ops;j.doe=staff,none,dev;loner=\n"

static int lookups;

static size_t in_ops(bytes user, struct arena *arena, bytes **groups)
{
    (void)user;
    lookups++;
    *groups = arena_copy(arena, (bytes[]){bytes_of_text("ops")}, sizeof(bytes));
    return 1;
}

static const char *mapped(const struct config *config, const char *user, const char *asked, bool recovering)
{
    bytes queue;
    enum bobbin_code code = config_map_queue(config, bytes_of_text(user), bytes_of_text("report"), bytes_of_text(asked),
                                             recovering, in_ops, &scratch_arena, &queue, &last_error);
    return code == BOBBIN_OK ? arena_text(&scratch_arena, queue) : "rejected";
}

static const char *mapped_by(const char *rules, const char *user)
{
    return mapped(accepted(arena_printf(&scratch_arena, TREE "queue-mappings=%s", rules)), user, "default", false);
}

Test(config_mappings, the_first_rule_that_matches_decides)
{
    cr_expect_str_eq(mapped_by("u:bob:dev, g : ops : ops.ann, u:ann:dev", "ann"), "root.ops.ann");
    cr_expect_str_eq(mapped_by("u:j.doe:dev", "j.doe"), "root.staff.dev");
    cr_expect_str_eq(mapped_by("u:bob:dev", "ann"), "default");
    cr_expect_str_eq(mapped(accepted(TREE "yarn.scheduler.queue-placement-rules.app-name=other:default,report:dev"),
                            "ann", "default", false),
                     "root.staff.dev");
}

Test(config_mappings, variables_stand_for_parts_of_the_path)
{
    cr_expect_str_eq(mapped_by("u:%user:%user", "j.doe"), "root.staff.j_dot_doe");
    cr_expect_str_eq(mapped_by("u:%user:%primary_group.%user", "ann"), "root.staff.ann");
    cr_expect_str_eq(mapped_by("u:%user:root.%secondary_group.%user", "ann"), "root.ops.ann");
    cr_expect_str_eq(mapped_by("u:%user:%secondary_group", "j.doe"), "root.staff.dev");
}

Test(config_mappings, a_target_that_is_no_leaf_falls_back_to_the_default_queue_or_rejects)
{
    cr_expect_str_eq(mapped_by("u:%user:%user,u:%user:dev", "ann"), "root.default");
    cr_expect_str_eq(mapped_by("u:%user:%primary_group", "ann"), "root.default");
    cr_expect_str_eq(mapped_by("u:%user:%primary_group", "loner"), "root.default");
    cr_expect_str_eq(mapped(accepted(TWO_QUEUES "queue-mappings=u:%user:%user"), "ann", "default", false), "rejected");
    cr_expect_not_null(strstr(last_error.message, "\"ann\", and neither that nor root.default"));
}

Test(config_mappings, an_app_keeps_the_queue_that_it_names_unless_rules_override)
{
    cr_expect_str_eq(mapped(accepted(TREE "queue-mappings=u:ann:dev"), "ann", "other", false), "other");
    const struct config *config = accepted(TREE "queue-mappings=u:ann:dev\nqueue-mappings-override.enable=true");
    cr_expect_str_eq(mapped(config, "ann", "other", false), "root.staff.dev");
}

Test(config_mappings, recovery_never_moves_or_rejects_an_app_but_may_complete_its_queues_name)
{
    const struct config *config = accepted(TREE "queue-mappings=u:ann:ops.ann\nqueue-mappings-override.enable=true");
    cr_expect_str_eq(mapped(config, "ann", "ann", true), "root.ops.ann");
    cr_expect_str_eq(mapped(config, "ann", "default", true), "default");
    cr_expect_str_eq(mapped(config, "ann", "root.staff.ann", true), "root.staff.ann");
    cr_expect_str_eq(mapped(accepted(TWO_QUEUES "queue-mappings=u:%user:%user"), "ann", "a", true), "a");
}

Test(config_mappings, groups_are_looked_up_once_and_only_if_needed)
{
    mapped_by("u:bob:dev,g:ops:dev", "bob");
    mapped_by("g:ops:dev", "loner");
    cr_expect_eq(lookups, 0);
    cr_expect_str_eq(mapped_by("g:staff:default,g:ops:%primary_group.ann", "bob"), "root.ops.ann");
    cr_expect_eq(lookups, 1);
}

Test(config_mappings, the_system_gives_a_users_groups)
{
    group_lookup *lookup = system_groups;
    bytes *groups;
    cr_assert_geq(lookup(bytes_of_text("root"), &scratch_arena, &groups), 1);
    cr_expect(bytes_equal(groups[0], bytes_of_text("root")));
    cr_expect_eq(lookup(bytes_of_text("no such user"), &scratch_arena, &groups), 0);
    cr_expect_eq(lookup(bytes_of("root\0x", 6), &scratch_arena, &groups), 0);
}

Test(config_mappings, bad_rules_are_refused)
{
    EXPECT_REFUSALS(
        NULL, {TREE "queue-mappings=u:ann", "queue-mappings: \"u:ann\" is not u:USER:QUEUE"},
        {TREE "queue-mappings=x:ann:dev", "is not u:"}, {TREE "queue-mappings=:", "is not u:"},
        {TREE "queue-mappings=u:a:dev u:b:dev", "is not u:"}, {TREE "queue-mappings=u:a:ann", "unknown or ambiguous"},
        {TREE "queue-mappings=u:a:gone.%user", "\"gone\" is unknown"}, {TREE "queue-mappings=u:a:staff", "not a leaf"},
        {TREE "queue-mappings=u:a:dev.%user", "not a parent"}, {TREE "queue-mappings=u:a:%usr", "not a variable"},
        {"mapping-rule-format=yaml", "neither legacy"},
        {"hadoop.user.group.static.mapping.overrides=a=b=c", "is not USER=GROUP"});
}
