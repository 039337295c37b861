#include "rpc/rest/reservation_query.h"

#include "base/text.h"
#include "records/decimal.h"
#include "records/message.h"
#include "scheduler/name.h"

#define TRY_AGAIN " Please try again with a valid reservable queue."

/* A negative time sets no bound. */
static enum bobbin_code read_time(const struct visit *visit, const char *name, int64_t *time,
                                  struct bobbin_error *error)
{
    bytes text = visit_parameter(visit, name);
    int64_t given = -1;
    if (text.len > 0 && !decimal_parse(text, INT64_MAX, &given))
        return error_set(error, BOBBIN_MALFORMED, "%s must be a number of milliseconds", name);
    *time = given < 0 ? *time : given;
    return BOBBIN_OK;
}

static enum bobbin_code read_list(const struct visit *visit, Cluster__List *list, struct bobbin_error *error)
{
    bytes queue = visit_parameter(visit, "queue");
    MESSAGE_SET(list, queue, queue.data == NULL ? bytes_of_text("default") : queue);
    list->has_from = list->has_until = true;
    if (read_time(visit, "start-time", &list->from, error) != BOBBIN_OK ||
        read_time(visit, "end-time", &list->until, error) != BOBBIN_OK)
        return error_code(error);
    if (list->until < list->from)
        return error_set(error, BOBBIN_MALFORMED,
                         "The specified end time must be greater than the specified start time.");
    return list->queue.len > 0 ? BOBBIN_OK
                               : error_set(error, BOBBIN_MALFORMED, "The queue is not specified." TRY_AGAIN);
}

/* For the scheduler an unknown queue or id is an error, and here it gives no reservation. */
static enum bobbin_code take_first(struct visit *visit, struct walk *walk, const void **first,
                                   struct bobbin_error *error)
{
    enum bobbin_code code = walk_next(visit, walk, first, error);
    return code == BOBBIN_NOT_FOUND ? BOBBIN_OK : code;
}

/* A ResourceManager's queues need not be those of this server's configuration. */
static enum bobbin_code check_plan(const struct visit *visit, const struct walk *walk, struct bobbin_error *error)
{
    Cluster__Planning planning = walk->page == NULL ? CLUSTER__PLANNING__PLANNING_NONE : walk->page->report->planning;
    if (visit_has_only_records(visit) || planning == CLUSTER__PLANNING__PLANNING_ON)
        return BOBBIN_OK;
    if (planning == CLUSTER__PLANNING__PLANNING_OFF)
        return error_set(error, BOBBIN_MALFORMED, "Reservation is not enabled. Please enable & try again");
    return error_set(error, BOBBIN_MALFORMED, "The specified queue: %s is not managed by reservation system." TRY_AGAIN,
                     TEXT_SHOWN(walk->list.queue));
}

static enum bobbin_code read_part(struct visit *visit, bytes text, int64_t *number, struct bobbin_error *error)
{
    if (decimal_parse(text, INT64_MAX, number))
        return BOBBIN_OK;
    visit->complaint = NUMBER_FORMAT;
    return error_set(error, BOBBIN_MALFORMED, "For input string: \"%s\"", TEXT_SHOWN(text));
}

static enum bobbin_code read_id(struct visit *visit, bytes text, Yarn__ReservationId *id, struct bobbin_error *error)
{
    bytes rest = text;
    bool has_prefix = prefix_take(&rest, "reservation_");
    const uint8_t *bar = memchr(rest.data, '_', rest.len), *end = rest.data + rest.len;
    if (!has_prefix || bar == NULL || bar != memrchr(rest.data, '_', rest.len)) {
        visit->complaint = IO_FAILURE;
        return error_set(error, BOBBIN_MALFORMED, "The specified reservation id is %s: %s",
                         has_prefix ? "not parseable" : "invalid", TEXT_SHOWN(text));
    }
    id->has_cluster_timestamp = id->has_id = true;
    enum bobbin_code code = read_part(visit, bytes_of(rest.data, bar - rest.data), &id->cluster_timestamp, error);
    return code == BOBBIN_OK ? read_part(visit, bytes_of(bar + 1, end - bar - 1), &id->id, error) : code;
}

static enum bobbin_code take_named(struct visit *visit, bytes name, struct walk *walk, const void **first,
                                   struct bobbin_error *error)
{
    bytes queue = walk->list.queue;
    *walk = REPORT_WALK(RESERVATIONS);
    walk->list.reservation = message_new(&visit->arena, &yarn__reservation_id__descriptor);
    if (read_id(visit, name, walk->list.reservation, error) != BOBBIN_OK ||
        take_first(visit, walk, first, error) != BOBBIN_OK)
        return error_code(error);
    const Cluster__ReservationReport *report = *first;
    if (report != NULL && !name_ends_path(queue, report->queue))
        *first = NULL;
    return BOBBIN_OK;
}

enum bobbin_code reservation_query_start(struct visit *visit, struct walk *walk, const void **first,
                                         struct bobbin_error *error)
{
    bytes name = visit_parameter(visit, "reservation-id");
    *walk = REPORT_WALK(RESERVATIONS);
    if (read_list(visit, &walk->list, error) != BOBBIN_OK || take_first(visit, walk, first, error) != BOBBIN_OK ||
        check_plan(visit, walk, error) != BOBBIN_OK)
        return error_code(error);
    return name.len == 0 ? BOBBIN_OK : take_named(visit, name, walk, first, error);
}
