#include "tests/support/conf.h"

#include <stdio.h>
#include <stdlib.h>

#define PREFIX "yarn.scheduler.capacity."

static const struct conf_file *current_files;

static enum bobbin_code read_file(const char *path, size_t limit, struct arena *arena, bytes *out,
                                  struct bobbin_error *error)
{
    for (const struct conf_file *file = current_files; file->path != NULL; file++) {
        if (strcmp(file->path, path) != 0)
            continue;
        if (file->contents.len > limit)
            return error_set(error, BOBBIN_TOO_LARGE, "read %s: too large", path);
        *out = bytes_of(arena_text(arena, file->contents), file->contents.len);
        return BOBBIN_OK;
    }
    return error_set(error, BOBBIN_NOT_FOUND, "read %s: no such file", path);
}

struct config_source conf_source(const struct conf_file *files)
{
    current_files = files;
    return (struct config_source){"conf", read_file, getenv};
}

static bool starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void write_property(FILE *xml, const char *line, size_t length, bool for_scheduler)
{
    bool whole = starts(line, "yarn.") || starts(line, "hadoop.") || starts(line, "net.") || starts(line, "bobbin.");
    const char *equals = memchr(line, '=', length);
    bool is_schedulers = !whole || (starts(line, PREFIX) && !starts(line, PREFIX "application.fail-fast"));
    if (equals != NULL && for_scheduler == is_schedulers)
        fprintf(xml, "<property><name>%s%.*s</name><value><![CDATA[%.*s]]></value></property>", whole ? "" : PREFIX,
                (int)(equals - line), line, (int)(line + length - equals - 1), equals + 1);
}

static bytes as_xml(struct arena *arena, const char *text, bool for_scheduler)
{
    char *buffer;
    size_t size;
    FILE *xml = must(open_memstream(&buffer, &size));
    fputs("<configuration>", xml);
    for (const char *end; *text != '\0'; text = end + (*end == '\n')) {
        end = strchrnul(text, '\n');
        write_property(xml, text, (size_t)(end - text), for_scheduler);
        fputc('\n', xml);
    }
    fputs("</configuration>\n", xml);
    fclose(xml);
    bytes contents = bytes_of(arena_copy(arena, buffer, size), size);
    free(buffer);
    return contents;
}

const struct conf_file *conf_files(struct arena *arena, const char *text)
{
    struct conf_file files[] = {{"conf/yarn-site.xml", as_xml(arena, text, false)},
                                {"conf/capacity-scheduler.xml", as_xml(arena, text, true)},
                                {0}};
    return arena_copy(arena, files, sizeof files);
}

enum bobbin_code conf_load(const char *text, const struct config *previous, struct config **out,
                           struct bobbin_error *error)
{
    struct arena arena = {0};
    struct config_source source = conf_source(conf_files(&arena, text));
    enum bobbin_code code = config_load(&source, previous, out, error);
    arena_free(&arena);
    return code;
}

struct config *conf_new(const char *text)
{
    struct config *config;
    struct bobbin_error error;
    if (conf_load(text, NULL, &config, &error) != BOBBIN_OK) {
        fprintf(stderr, "%s\n", error.message);
        abort();
    }
    return config;
}
