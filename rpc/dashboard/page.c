/* Serves the files. */
#include "rpc/dashboard/dashboard.h"

#include "base/text.h"
#include "rpc/dashboard/files.h"
#include "rpc/monitoring/monitoring.h"

static const struct {
    const char *ending, *type;
} types[] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static enum bobbin_code serve(struct visit *visit, const char *name, struct bobbin_error *error)
{
    const char *text = page_file(name);
    if (text == NULL)
        return error_set(error, BOBBIN_NOT_FOUND, "the dashboard has no file %s", TEXT_SHOWN(bytes_of_text(name)));
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strstr(name, types[i].ending) != NULL)
            visit->content_type = types[i].type;
    }
    body_append(&visit->body, bytes_of_text(text));
    return BOBBIN_OK;
}

enum bobbin_code dashboard_file(struct visit *visit, struct bobbin_error *error)
{
    return serve(visit, visit->operand, error);
}

enum bobbin_code dashboard_page(struct visit *visit, struct bobbin_error *error)
{
    return serve(visit, "index.html", error);
}

enum bobbin_code dashboard_page_if_ready(struct visit *visit, struct bobbin_error *error)
{
    if (monitoring_readiness(visit, error) != BOBBIN_OK)
        return error_code(error);
    body_free(&visit->body);
    return dashboard_page(visit, error);
}
