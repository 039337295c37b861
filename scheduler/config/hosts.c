/* The files that say which hosts may serve. Names are compared without regard to case, as DNS compares them. */
#include "scheduler/config/loader.h"
#include "scheduler/config/xml.h"

#include <ctype.h>

enum { HOST_MAX = 255 };

struct host_file {
    struct loader *loader;
    struct table **hosts;
    bool has_addresses, has_timeouts;
};

static bytes lowered(bytes host, uint8_t *out)
{
    for (size_t i = 0; i < host.len; i++)
        out[i] = (uint8_t)tolower(host.data[i]);
    return bytes_of(out, host.len);
}

bool config_admits_host(const struct config *config, bytes host)
{
    const struct config_tables *tables = config->tables;
    uint8_t buffer[HOST_MAX];
    bytes name = host.len > HOST_MAX ? host : lowered(host, buffer);
    return (tables->included == NULL || table_get(tables->included, name) != NULL) &&
           table_get(tables->excluded, name) == NULL;
}

static void add_host(struct host_file *file, struct place place, const char *name)
{
    struct arena *arena = &file->loader->config->arena;
    if (!value_is_name(name, ".-_:[]%")) {
        settings_refuse(&file->loader->settings, place, "\"%s\" is not a host name", VALUE_SHOWN(name));
        return;
    }
    file->has_addresses |= name[strspn(name, "0123456789.")] == '\0' || strchr(name, ':') != NULL;
    bytes host = lowered(bytes_of_text(name), arena_alloc(arena, strlen(name)));
    table_put(file->hosts, arena, host, host.data);
}

/* Names apart by spaces or lines; one that starts with # starts a comment. */
static void read_plain(struct host_file *file, struct place place, bytes contents)
{
    struct settings *settings = &file->loader->settings;
    if (contents.len > 0 && memchr(contents.data, '\0', contents.len) != NULL)
        settings_refuse(settings, place, "it holds NUL bytes; save it as UTF-8, not UTF-16");
    const char *rest = arena_text(&settings->arena, text_without_bom(contents));
    for (place.line = 1; *rest != '\0' && !settings_failed(settings);) {
        size_t length = strcspn(rest, *rest == '#' ? "\r\n" : " \t\f\r\n");
        if (length > 0 && *rest != '#')
            add_host(file, place, arena_text(&settings->arena, bytes_of(rest, length)));
        place.line += *rest == '\n';
        rest += length == 0 ? 1 : length;
    }
}

/* <hosts><host><name>a, b</name><timeout>60</timeout></host></hosts> */
static void close_element(void *context, struct element *element)
{
    struct host_file *file = context;
    struct settings *settings = &file->loader->settings;
    file->has_timeouts |= element_is(element, "timeout");
    if (strcasecmp(element->name, "host") == 0 && element->mark == 0)
        settings_refuse(settings, element->place, "expected <host> with a <name> in it");
    if (!element_is(element, "name") || !element_is(element->parent, "host"))
        return;
    element->parent->mark = 1;
    const char *rest = arena_text(&settings->arena, element->text), *name;
    while ((name = value_take_item(&settings->arena, &rest, ",\n")) != NULL)
        add_host(file, element->place, name);
}

static void load_host_file(struct loader *loader, const struct setting *setting, struct table **hosts)
{
    const char *name = setting_text(setting, ""), *ending = strrchr(name, '.');
    struct host_file file = {loader, .hosts = hosts};
    bytes contents;
    struct place place;
    if (name[0] == '\0')
        return;
    if (!settings_read_file(&loader->settings, settings_path(&loader->settings, name), &contents, &place))
        setting_refuse(setting, "%s is missing", place.file);
    else if (ending != NULL && strcasecmp(ending, ".xml") == 0)
        xml_read(&loader->settings, place, contents, (struct xml_handlers){NULL, close_element, &file});
    else
        read_plain(&file, place, contents);
    if (file.has_addresses)
        name_unimplemented(loader, setting,
                           "bobbin looks up no names; an address here matches only a node that registers by it");
    if (file.has_timeouts)
        name_unimplemented(loader, setting, "bobbin gives every host the same time to decommission");
}

void load_hosts(struct loader *loader)
{
    load_host_file(loader, FIND(loader, MANAGER_PREFIX "nodes.include-path"), &loader->config->tables->included);
    load_host_file(loader, FIND(loader, MANAGER_PREFIX "nodes.exclude-path"), &loader->config->tables->excluded);
}
