#include "rpc/rest/app_filter.h"

#include "base/text.h"
#include "records/decimal.h"
#include "rpc/rest/names.h"
#include "scheduler/name.h"

#define OMISSIONS "resourceRequests, timeouts, appNodeLabelExpression, amNodeLabelExpression, resourceInfo"

static enum bobbin_code read_number(const struct visit *visit, const char *name, int64_t *number,
                                    struct bobbin_error *error)
{
    bytes text = visit_parameter(visit, name);
    if (text.len > 0 && !decimal_parse(text, INT64_MAX, number))
        return error_set(error, BOBBIN_MALFORMED, "%s value must be a number!", name);
    return BOBBIN_OK;
}

/* Hadoop's messages spell the parameters in ways of their own. */
static enum bobbin_code check_range(struct range range, const char *name, const char *in_order,
                                    struct bobbin_error *error)
{
    if (range.begin < 0 || range.end < 0)
        return error_set(error, BOBBIN_MALFORMED, "%sTime%s must be greater than 0", name,
                         range.begin < 0 ? "Begin" : "End");
    if (range.begin > range.end)
        return error_set(error, BOBBIN_MALFORMED, "%sTimeEnd must be greater than %sTimeBegin", name, in_order);
    return BOBBIN_OK;
}

static enum bobbin_code read_numbers(const struct visit *visit, struct app_filter *filter, struct bobbin_error *error)
{
    filter->started.end = filter->finished.end = filter->limit = INT64_MAX;
    if (read_number(visit, "startedTimeBegin", &filter->started.begin, error) != BOBBIN_OK ||
        read_number(visit, "startedTimeEnd", &filter->started.end, error) != BOBBIN_OK ||
        read_number(visit, "finishedTimeBegin", &filter->finished.begin, error) != BOBBIN_OK ||
        read_number(visit, "finishedTimeEnd", &filter->finished.end, error) != BOBBIN_OK ||
        read_number(visit, "limit", &filter->limit, error) != BOBBIN_OK)
        return error_code(error);
    if (filter->limit <= 0)
        return error_set(error, BOBBIN_MALFORMED, "limit value must be greater then 0");
    enum bobbin_code code = check_range(filter->started, "started", "start", error);
    return code == BOBBIN_OK ? check_range(filter->finished, "finish", "finish", error) : code;
}

static enum bobbin_code read_states(struct visit *visit, unsigned *states, struct bobbin_error *error)
{
    struct words words = {0};
    visit_add_words(visit, "states", &words);
    visit_add_words(visit, "state", &words);
    *states = words.count == 0 ? ~0U : 0;
    for (size_t i = 0; i < words.count; i++) {
        int state = value_named(&yarn__yarn_application_state__descriptor, words.each[i]);
        if (state < 0)
            return error_set(error, BOBBIN_MALFORMED,
                             "Invalid application-state %s specified. It should be one of [NEW, NEW_SAVING, SUBMITTED, "
                             "ACCEPTED, RUNNING, FINISHED, FAILED, KILLED]",
                             TEXT_SHOWN(words.each[i]));
        *states |= 1U << state;
    }
    return BOBBIN_OK;
}

static enum bobbin_code read_final_status(struct visit *visit, int *status, struct bobbin_error *error)
{
    const ProtobufCEnumDescriptor *type = &yarn__final_application_status__descriptor;
    bytes text = visit_parameter(visit, "finalStatus");
    *status = value_named(type, text);
    if (text.len == 0 || (*status >= 0 && bytes_equal(text, bytes_of_text(name_of(type, *status)))))
        return BOBBIN_OK;
    visit->complaint = ILLEGAL_ARGUMENT;
    return error_set(error, BOBBIN_MALFORMED,
                     "No enum constant org.apache.hadoop.yarn.api.records.FinalApplicationStatus.%s", TEXT_SHOWN(text));
}

enum bobbin_code app_filter_read(struct visit *visit, struct app_filter *out, struct bobbin_error *error)
{
    *out = (struct app_filter){
        .user = visit_parameter(visit, "user"),
        .queue = visit_parameter(visit, "queue"),
        .name = visit_parameter(visit, "name"),
    };
    visit_add_words(visit, "applicationTypes", &out->types);
    visit_add_words(visit, "applicationTags", &out->tags);
    enum bobbin_code code = read_numbers(visit, out, error);
    if (code == BOBBIN_OK)
        code = read_states(visit, &out->states, error);
    return code == BOBBIN_OK ? read_final_status(visit, &out->final_status, error) : code;
}

bool app_filter_wants_only_live(const struct app_filter *filter)
{
    return filter->states < 1U << YARN__YARN_APPLICATION_STATE__FINISHED;
}

static bool is_within(struct range range, int64_t time)
{
    return range.begin <= time && time <= range.end;
}

static bool has_a_tag(const Summary__App *app, struct words tags)
{
    for (size_t i = 0; i < app->n_tags; i++) {
        if (words_have(tags, app->tags[i]))
            return true;
    }
    return false;
}

bool app_filter_passes(const struct app_filter *filter, const Summary__App *app)
{
    return (filter->states >> app->state & 1) != 0 && is_within(filter->started, app->start_time) &&
           is_within(filter->finished, app->finish_time) &&
           (filter->final_status < 0 || filter->final_status == (int)summary_final_status(app)) &&
           (filter->user.len == 0 || bytes_equal(filter->user, app->user)) &&
           (filter->name.data == NULL || bytes_equal(filter->name, app->name)) &&
           (filter->queue.len == 0 || name_is_within(app->queue, filter->queue)) &&
           (filter->types.count == 0 || words_have(filter->types, app->type)) &&
           (filter->tags.count == 0 || has_a_tag(app, filter->tags));
}

enum bobbin_code app_omissions_read(struct visit *visit, struct words *out, struct bobbin_error *error)
{
    struct words known = {0};
    words_add(&known, bytes_of_text(OMISSIONS), &visit->scratch);
    *out = (struct words){0};
    visit_add_words(visit, "deSelects", out);
    for (size_t i = 0; i < out->count; i++) {
        if (!words_have(known, out->each[i]))
            return error_set(error, BOBBIN_MALFORMED,
                             "Invalid deSelects string %s specified. It should be one of [" OMISSIONS "]",
                             TEXT_SHOWN(out->each[i]));
    }
    return BOBBIN_OK;
}
