#include "rpc/client/ends.h"

#include <stdlib.h>
#include <utlist.h>

/* They must leave room in a registration for the containers that run. docs/limits.md lists these. */
enum { ENDS_MAX = 50000, ENDS_TEXT_MAX = 16 << 20 };

static void drop_first(struct ends *ends)
{
    struct kept_end *end = ends->first;
    DL_DELETE(ends->first, end);
    ends->count--;
    ends->text_size -= end->text_size;
    free(end);
}

static void keep(struct ends *ends, const struct bobbin_container *container, int32_t response_id)
{
    const char *diagnostics = container->diagnostics == NULL ? "" : container->diagnostics;
    size_t id_size = strlen(container->id) + 1, diagnostics_size = strlen(diagnostics) + 1;
    struct kept_end *end = must(malloc(sizeof *end + id_size + diagnostics_size));
    *end = (struct kept_end){
        .response_id = response_id, .exit_status = container->exit_status, .text_size = id_size + diagnostics_size};
    end->diagnostics = memcpy(mempcpy(end->id, container->id, id_size), diagnostics, diagnostics_size);
    DL_APPEND(ends->first, end);
    ends->count++;
    ends->text_size += end->text_size;
}

void ends_keep(struct ends *ends, const struct bobbin_container *containers, size_t count, int32_t response_id)
{
    for (size_t i = 0; i < count; i++)
        if (containers[i].ended)
            keep(ends, &containers[i], response_id);
    while (ends->first != NULL && (ends->count > ENDS_MAX || ends->text_size > ENDS_TEXT_MAX))
        drop_first(ends);
}

/* Response ids go on from INT32_MAX to 0. */
static bool is_before(int32_t id, int32_t other)
{
    return (((uint32_t)id - (uint32_t)other) & INT32_MAX) > INT32_MAX / 2;
}

void ends_drop_before(struct ends *ends, int32_t response_id)
{
    while (ends->first != NULL && is_before(ends->first->response_id, response_id))
        drop_first(ends);
}

void ends_renumber(struct ends *ends)
{
    for (struct kept_end *end = ends->first; end != NULL; end = end->next)
        end->response_id = 0;
}

void ends_clear(struct ends *ends)
{
    while (ends->first != NULL)
        drop_first(ends);
}
