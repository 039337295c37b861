/* The paths under /apps. */
#include "rpc/rest/rest.h"

#include "rpc/http/walk.h"
#include "rpc/rest/app_filter.h"
#include "rpc/rest/app_info.h"
#include "rpc/rest/items.h"
#include "rpc/rest/named_app.h"

struct listing {
    struct walk walk;
    struct app_filter filter;
    struct words omissions;
    int64_t count;
};

static enum bobbin_code list_next(struct visit *visit, struct bobbin_error *error)
{
    struct listing *listing = visit->state;
    struct body *body = &visit->body;
    const void *app = NULL;
    if (listing->count < listing->filter.limit && walk_next(visit, &listing->walk, &app, error) != BOBBIN_OK)
        return error_code(error);
    if (app == NULL) {
        end_items(body, listing->count);
        end_object(body);
        end_object(body);
        return BOBBIN_OK;
    }
    visit->next = list_next;
    if (!app_filter_passes(&listing->filter, app))
        return BOBBIN_OK;
    put_item(body, "app", listing->count++);
    put_app_info(visit, NULL, app, listing->omissions);
    return BOBBIN_OK;
}

enum bobbin_code rest_apps(struct visit *visit, struct bobbin_error *error)
{
    struct listing *listing = visit->state = ARENA_NEW(&visit->arena, struct listing, {.walk = APP_WALK});
    if (app_filter_read(visit, &listing->filter, error) != BOBBIN_OK ||
        app_omissions_read(visit, &listing->omissions, error) != BOBBIN_OK)
        return error_code(error);
    listing->walk.only_live = app_filter_wants_only_live(&listing->filter);
    put_object(&visit->body, NULL);
    put_object(&visit->body, "apps");
    visit->next = list_next;
    return BOBBIN_OK;
}

enum bobbin_code rest_app(struct visit *visit, struct bobbin_error *error)
{
    Summary__App *app;
    struct words omissions;
    if (app_named_in_path(visit, &app, error) != BOBBIN_OK || app_omissions_read(visit, &omissions, error) != BOBBIN_OK)
        return error_code(error);
    put_object(&visit->body, NULL);
    put_app_info(visit, "app", app, omissions);
    end_object(&visit->body);
    return BOBBIN_OK;
}

enum bobbin_code rest_attempts(struct visit *visit, struct bobbin_error *error)
{
    struct body *body = &visit->body;
    Summary__App *app;
    if (app_named_in_path(visit, &app, error) != BOBBIN_OK)
        return error_code(error);
    put_object(body, NULL);
    put_object(body, "appAttempts");
    PUT_EACH (body, "appAttempt", i, app->n_attempts)
        put_attempt_info(visit, app, app->attempts[i]);
    end_object(body);
    end_object(body);
    return BOBBIN_OK;
}

enum bobbin_code rest_app_state(struct visit *visit, struct bobbin_error *error)
{
    Summary__App *app;
    if (app_named_in_path(visit, &app, error) != BOBBIN_OK)
        return error_code(error);
    put_object(&visit->body, NULL);
    put_word(&visit->body, "state", app_state_name(app));
    end_object(&visit->body);
    return BOBBIN_OK;
}
