/* Each app that wants more, from the best ranked, claims what others can spare, from the worst ranked. An app that has
 * nothing for one claimant has nothing for a later one of the same user and priority, so no search starts over. */
#include "scheduler/preemption/internal.h"
#include "scheduler/ranking.h"

enum { ANY_USER = -1 };

/* How far the claimants of one user and priority have come through their user's givers, and through them all. */
struct bookmark {
    struct rank rank;
    size_t own, all;
};

/* Apps that can spare something, the worst ranked first. */
struct givers {
    struct member **of;
    size_t count;
};

struct lender {
    struct givers givers;
    bool is_over; /* Its user limit. */
    bool is_done; /* It has given all of its excess that apps of equal priority may claim. */
};

struct market {
    struct chooser *chooser;
    struct givers givers;
    struct lender *lenders; /* By user. */
    struct ranking bookmarks;
};

static struct bookmark *bookmark_of(struct market *market, int64_t user, int32_t priority)
{
    struct bookmark *bookmark =
        RANKED(ranking_find(&market->bookmarks, RANK_KEY(user, priority)), struct bookmark, rank);
    if (bookmark == NULL) {
        bookmark = ZEROED(market->chooser, struct bookmark, 1);
        ranking_put(&market->bookmarks, &bookmark->rank, RANK_KEY(user, priority));
    }
    return bookmark;
}

static bool has_spare(const struct market *market, const struct member *giver)
{
    return exceeds(market->chooser, giver->figures->to_be_preempted, giver->figures->actually_preempted);
}

static bool gives_to_own_user(const struct market *market, const struct member *giver, int32_t priority)
{
    return giver->holder->app->priority < priority && has_spare(market, giver);
}

static bool gives_to_other_users(const struct market *market, const struct member *giver, int32_t priority)
{
    const struct lender *lender = &market->lenders[giver->holder->user];
    return (lender->is_over || market->chooser->config->intra_queue.priority_first) &&
           !(lender->is_done && giver->holder->app->priority == priority) && has_spare(market, giver);
}

static struct member *next_of_own_user(struct market *market, const struct holder *claimant, size_t *place)
{
    const struct givers *givers = &market->lenders[claimant->user].givers;
    while (*place < givers->count && !gives_to_own_user(market, givers->of[*place], claimant->app->priority))
        ++*place;
    return *place < givers->count ? givers->of[*place] : NULL;
}

static struct member *next_of_other_users(struct market *market, const struct holder *claimant, size_t *place)
{
    const struct givers *givers = &market->givers;
    int32_t priority = claimant->app->priority;
    size_t *start = &bookmark_of(market, ANY_USER, priority)->all;
    while (*start < givers->count && !gives_to_other_users(market, givers->of[*start], priority))
        ++*start;
    for (*place = *place > *start ? *place : *start; *place < givers->count; ++*place)
        if (givers->of[*place]->holder->user != claimant->user &&
            gives_to_other_users(market, givers->of[*place], priority))
            return givers->of[*place];
    return NULL;
}

static struct member *next_giver(struct market *market, const struct holder *claimant)
{
    struct bookmark *bookmark = bookmark_of(market, (int64_t)claimant->user, claimant->app->priority);
    struct member *own = next_of_own_user(market, claimant, &bookmark->own);
    struct member *other = next_of_other_users(market, claimant, &bookmark->all);
    return own == NULL || (other != NULL && other > own) ? other : own;
}

/* Between equal priorities, a user that is over its limit gives no more than its excess. */
static struct resource on_offer(struct market *market, const struct member *giver, const struct holder *claimant)
{
    struct lender *lender = &market->lenders[giver->holder->user];
    const struct user_figures *user = giver->figures->user;
    struct resource spare = resource_subtract(giver->figures->to_be_preempted, giver->figures->actually_preempted);
    if (giver->holder->user == claimant->user || giver->holder->app->priority != claimant->app->priority ||
        !lender->is_over)
        return spare;
    struct resource excess =
        resource_subtract(resource_subtract(user->used, user->am), resource_add(user->selected, user->limit));
    lender->is_done = exceeds(market->chooser, spare, excess);
    return lender->is_done ? excess : spare;
}

static void make_claims(struct market *market, const struct member *claimant)
{
    struct chooser *chooser = market->chooser;
    struct resource *unmet = &claimant->figures->unmet;
    for (struct member *giver;
         is_positive(chooser, *unmet) && (giver = next_giver(market, claimant->holder)) != NULL;) {
        struct resource offered = on_offer(market, giver, claimant->holder);
        if (!is_positive(chooser, offered))
            continue;
        struct claim claim = {claimant->holder->app, lesser(chooser, *unmet, offered)};
        *unmet = resource_subtract(*unmet, claim.amount);
        giver->figures->actually_preempted = resource_add(giver->figures->actually_preempted, claim.amount);
        ARENA_APPEND(chooser->arena, giver->claims, giver->claim_count, claim);
    }
}

static void add_giver(struct market *market, struct member *giver)
{
    const struct user_figures *user = giver->figures->user;
    struct lender *lender = &market->lenders[giver->holder->user];
    lender->is_over = exceeds(market->chooser, resource_subtract(user->used, user->am), user->limit);
    ARENA_APPEND(market->chooser->arena, lender->givers.of, lender->givers.count, giver);
    ARENA_APPEND(market->chooser->arena, market->givers.of, market->givers.count, giver);
}

void claims_settle(struct chooser *chooser, struct sharing *sharing)
{
    struct market market = {.chooser = chooser, .lenders = ZEROED(chooser, struct lender, sharing->figures.user_count)};
    for (size_t i = sharing->figures.app_count; i-- > 0;)
        if (has_spare(&market, &sharing->members[i]))
            add_giver(&market, &sharing->members[i]);
    for (size_t i = 0; i < sharing->figures.app_count && market.givers.count > 0; i++)
        make_claims(&market, &sharing->members[i]);
}
