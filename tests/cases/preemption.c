#include "tests/cases/preemption.h"

#include "scheduler/preemption/round.h"

#include <inttypes.h>

/* A round as lines of text by name, such as "queue root.a[x] ideal": "4096 2". */
struct account {
    const struct preemption_case *it;
    struct arena *arena;
    json_t *lines;
};

static void note(struct account *account, const char *name, const char *value)
{
    json_object_set_new(account->lines, name, json_string(value));
}

/* Only the types that the calculator counts. */
static void note_amount(struct account *account, const char *owner, const char *figure, struct resource amount)
{
    const struct calculator *calculator = &account->it->tableau.snapshot.calculator;
    const char *text = arena_printf(account->arena, "%" PRId64, amount.of[RESOURCE_MEMORY]);
    for (int i = 1; i < calculator->types && calculator->dominant; i++)
        text = arena_printf(account->arena, "%s %" PRId64, text, amount.of[i]);
    note(account, arena_printf(account->arena, "%s %s", owner, figure), text);
}

#define NOTE_FIGURE(account, owner, figures, member) note_amount(account, owner, #member, (figures)->member)

static const char *name_of(struct account *account, const struct victim *victim)
{
    return arena_printf(account->arena, "container %" PRId64 "/%" PRId64, victim->app->number,
                        victim->container->sequence);
}

static void note_victims(struct account *account, const struct round *round)
{
    static const char *const selectors[] = {
        [SELECTOR_GUARANTEE] = "guarantee", [SELECTOR_BALANCE] = "balance", [SELECTOR_INTRA_QUEUE] = "intra-queue"};
    for (size_t i = 0; i < round->victim_count; i++) {
        const struct victim *victim = &round->victims[i];
        note(account, name_of(account, victim),
             arena_printf(account->arena, "%s after %" PRId64, selectors[victim->selector], victim->wait_ms));
    }
    for (size_t i = 0; i < round->reservation_count; i++)
        note(account, name_of(account, &round->reservations[i]), "dropped");
}

static void note_queue(struct account *account, const struct round *round, size_t queue, int partition)
{
    const struct queue_figures *figures = round_queue(round, queue, partition);
    const char *owner = arena_printf(account->arena, "queue %s[%s]", round->snapshot->queues[queue].path,
                                     account->it->partition_names[partition]);
    NOTE_FIGURE(account, owner, figures, untouchable);
    NOTE_FIGURE(account, owner, figures, ideal);
    NOTE_FIGURE(account, owner, figures, to_be_preempted);
    NOTE_FIGURE(account, owner, figures, actually_preempted);
}

static void note_leaf(struct account *account, const struct leaf_figures *leaf)
{
    const char *partition = account->it->partition_names[leaf->partition];
    for (const struct app_figures *app = leaf->apps; app < leaf->apps + leaf->app_count; app++) {
        const char *owner = arena_printf(account->arena, "app %" PRId64 "[%s]", app->app->number, partition);
        NOTE_FIGURE(account, owner, app, am);
        NOTE_FIGURE(account, owner, app, selected);
        NOTE_FIGURE(account, owner, app, ideal);
        NOTE_FIGURE(account, owner, app, unmet);
        NOTE_FIGURE(account, owner, app, to_be_preempted);
        NOTE_FIGURE(account, owner, app, actually_preempted);
    }
    for (const struct user_figures *user = leaf->users; user < leaf->users + leaf->user_count; user++) {
        const char *owner = arena_printf(account->arena, "user %s of %s[%s]", arena_text(account->arena, user->name),
                                         leaf->queue->path, partition);
        NOTE_FIGURE(account, owner, user, limit);
        NOTE_FIGURE(account, owner, user, ideal);
    }
}

static const char *line_of(json_t *lines, const char *name)
{
    const char *text = json_string_value(json_object_get(lines, name));
    return text != NULL ? text : "absent";
}

static bool agree_on(struct preemption_case *it, json_t *names, json_t *found, json_t *expected)
{
    const char *name;
    json_t *unused;
    json_object_foreach (names, name, unused)
        if (strcmp(line_of(found, name), line_of(expected, name)) != 0)
            return CANNOT(it, "%s is %s, not %s", name, line_of(found, name), line_of(expected, name));
    return true;
}

static bool check_round(struct preemption_case *it, const struct round *round, json_t *expected)
{
    struct account account = {it, it->tableau.arena, json_object()};
    for (int partition = 0; partition < round->snapshot->partition_count; partition++)
        for (size_t i = 0; i < round->snapshot->queue_count; i++)
            note_queue(&account, round, i, partition);
    for (size_t i = 0; i < round->leaf_count; i++)
        note_leaf(&account, &round->leaves[i]);
    note_victims(&account, round);
    bool agree =
        agree_on(it, account.lines, account.lines, expected) && agree_on(it, expected, account.lines, expected);
    json_decref(account.lines);
    return agree;
}

static bool find_app(struct preemption_case *it, const char *id, json_int_t *out)
{
    json_t *apps = json_object_get(it->description, "apps");
    for (size_t i = 0; i < json_array_size(apps); i++) {
        *out = json_integer_value(json_object_get(json_array_get(apps, i), "id"));
        if (strcmp(id, arena_printf(it->tableau.arena, "%lld", *out)) == 0)
            return true;
    }
    return CANNOT(it, "there is no app %s", id);
}

static bool check_warnings(struct preemption_case *it, const struct round *round, json_t *expected)
{
    const char *id;
    json_t *count;
    json_object_foreach (expected, id, count) {
        json_int_t app, wanted, warned = 0;
        if (!find_app(it, id, &app) || !UNPACK(it, count, "I", &wanted))
            return false;
        for (size_t i = 0; i < round->victim_count && !round->snapshot->config.observe_only; i++)
            warned += round->victims[i].app->number == app;
        if (warned != wanted)
            return CANNOT(it, "app %s is warned of %lld containers, not %lld", id, warned, wanted);
    }
    return true;
}

static bool check(struct preemption_case *it)
{
    json_t *stated = NULL, *derived = NULL, *lines = NULL;
    if (!UNPACK(it, it->description, "{s:{s?o, s?o, s?o!}}", "expect", "preempted", &stated, "preempted_derived",
                &derived, "round", &lines))
        return false;
    if (json_object_size(stated) + json_object_size(derived) + json_object_size(lines) == 0)
        return CANNOT(it, "it expects nothing");
    const struct round *round = round_run(&it->tableau.snapshot, it->tableau.arena);
    return check_warnings(it, round, stated) && check_warnings(it, round, derived) &&
           (lines == NULL || check_round(it, round, lines));
}

enum bobbin_code run_preemption_case(json_t *description, struct arena *arena, struct bobbin_error *error)
{
    struct preemption_case it = {.tableau.arena = arena, .description = description, .error = error};
    return preemption_case_read(&it) && check(&it) ? BOBBIN_OK : error_code(error);
}
