#include "tests/cases/cases.h"

#include "base/file.h"
#include "base/text.h"

#include <stdio.h>

enum { FILE_MAX = 64 << 20 };

static const struct schema {
    const char *name;
    case_runner *run;
} schemas[] = {
    {"reservation-cases/1", run_reservation_case},
    {"limits/1", run_limits_case},
    {"preemption/1", run_preemption_case},
};

static size_t passed, failed;

bool case_unpack(struct bobbin_error *error, json_t *json, const char *format, ...)
{
    va_list fields;
    json_error_t problem;
    va_start(fields, format);
    int result = json_vunpack_ex(json, &problem, 0, format, fields);
    va_end(fields);
    if (result != 0)
        error_format(error, BOBBIN_MALFORMED, "%s", problem.text);
    return result == 0;
}

static enum bobbin_code run_case(const char *schema, json_t *description, struct bobbin_error *error)
{
    for (size_t i = 0; i < COUNT_OF(schemas); i++) {
        if (strcmp(schema, schemas[i].name) != 0)
            continue;
        struct arena arena = {0};
        enum bobbin_code code = schemas[i].run(description, &arena, error);
        arena_free(&arena);
        return code;
    }
    return error_set(error, BOBBIN_UNSUPPORTED, "there is no runner for the schema %s", schema);
}

static void fail(const char *path, const char *id, const char *reason)
{
    failed++;
    printf("%s: %s: %s\n", path, TEXT_SHOWN(bytes_of_text(id)),
           text_escape(bytes_of_text(reason), (char[1024]){0}, 1024));
}

static void run_cases(const char *path, const char *schema, json_t *cases)
{
    size_t index;
    json_t *description;
    json_array_foreach (cases, index, description) {
        struct bobbin_error error;
        if (run_case(schema, description, &error) == BOBBIN_OK)
            passed++;
        else
            fail(path, json_string_value(json_object_get(description, "id")), error.message);
    }
}

static void run_file(const char *path, struct arena *arena)
{
    struct bobbin_error error;
    bytes text;
    if (file_read(path, FILE_MAX, arena, &text, &error) != BOBBIN_OK) {
        fail(path, "unreadable", error.message);
        return;
    }
    text = text_without_bom(text);
    json_error_t problem;
    json_t *file = json_loadb((const char *)text.data, text.len, 0, &problem), *cases = NULL;
    const char *schema;
    if (file == NULL || json_unpack_ex(file, &problem, 0, "{s:s, s:o}", "schema", &schema, "cases", &cases) != 0)
        fail(path, "not a file of cases", problem.text);
    else if (json_array_size(cases) == 0)
        fail(path, "not a file of cases", "it lists none");
    else
        run_cases(path, schema, cases);
    json_decref(file);
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    for (int i = 1; i < argc; i++)
        run_file(argv[i], &arena);
    arena_free(&arena);
    printf("%zu passed, %zu failed\n", passed, failed);
    return failed > 0 || passed == 0;
}
