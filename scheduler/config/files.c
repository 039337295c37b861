/* Hadoop's files of properties, and the files that they include. */
#include "records/decimal.h"
#include "scheduler/config/values.h"
#include "scheduler/config/xml.h"

enum { INCLUDE_DEPTH_MAX = 16 };
enum mark { PLAIN, UNUSED /* A fallback that is not needed, and all within it. */, MISSING, FELL_BACK };

struct file {
    struct settings *settings;
    const char *path;
    int depth;
    const char *missing; /* What the last include that found nothing asked for. */
    struct property {
        struct place place;
        const char *key, *written;
        bool final;
    } property;
};

static bool add_file(struct settings *settings, const char *path, int depth);

/* Hadoop looks on its class path, which holds the directory, and then beside the file. */
static bool include(struct file *file, const struct element *element, const char *href)
{
    struct settings *settings = file->settings;
    if (file->depth == INCLUDE_DEPTH_MAX)
        settings_refuse(settings, element->place, "includes nest more than %d deep; does a file include itself?",
                        INCLUDE_DEPTH_MAX);
    bytes rest = bytes_of_text(href);
    if (!prefix_take(&rest, "file://") && !prefix_take(&rest, "file:") && strstr(href, "://") != NULL)
        settings_refuse(settings, element->place, "only local files can be included, not a URL");
    if (!text_is_plain(rest))
        settings_refuse(settings, element->place, "the name of the included file has a control character");
    const char *name = arena_text(&settings->arena, rest), *first = settings_path(settings, name);
    if (add_file(settings, first, file->depth + 1))
        return true;
    int folder_length = (int)(strrchr(file->path, '/') - file->path);
    const char *beside = arena_printf(&settings->arena, "%.*s/%s", folder_length, file->path, name);
    file->missing = name;
    return name[0] != '/' && strcmp(first, beside) != 0 && add_file(settings, beside, file->depth + 1);
}

static void set_part(struct file *file, const char *part, bytes text)
{
    struct arena *arena = &file->settings->arena;
    if (strcmp(part, "name") == 0)
        file->property.key = value_trimmed(arena, text);
    else if (strcmp(part, "value") == 0)
        file->property.written = arena_text(arena, text);
    else if (strcmp(part, "final") == 0)
        file->property.final = bytes_equal(text, bytes_of_text("true"));
}

static void start_property(struct file *file, const struct element *element)
{
    static const char *const parts[] = {"name", "value", "final"};
    file->property = (struct property){.place = element->place};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *text = element_attribute(element, parts[i]);
        if (text != NULL)
            set_part(file, parts[i], bytes_of_text(text));
    }
}

/* Hadoop passes over elements that it does not know, and would so lose a setting. */
static void check_name(const struct file *file, const struct element *element)
{
    static const char *const known[] = {"property", "name", "value", "final", "include", "fallback"};
    if (file->depth == 0 && element->parent == NULL && !element_is(element, "configuration"))
        settings_refuse(file->settings, element->place, "expected <configuration>, not <%s>",
                        VALUE_SHOWN(element->name));
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcasecmp(element->name, known[i]) == 0 && !element_is(element, known[i]))
            settings_refuse(file->settings, element->place, "write <%s> in lower case", element->name);
}

static void open_element(void *context, struct element *element)
{
    struct file *file = context;
    struct element *parent = element->parent;
    const char *href = element_attribute(element, "href");
    enum mark above = parent == NULL ? PLAIN : parent->mark;
    check_name(file, element);
    if (above == UNUSED || (element_is(element, "fallback") && above != MISSING))
        element->mark = UNUSED;
    else if (element_is(element, "property"))
        start_property(file, element);
    else if (element_is(element, "include") && href != NULL)
        element->mark = include(file, element, href) ? PLAIN : MISSING;
    else if (element_is(element, "fallback") && above == MISSING)
        parent->mark = FELL_BACK;
}

static void end_property(const struct file *file)
{
    const struct property *property = &file->property;
    size_t key_length = bytes_of_text(property->key).len;
    if (key_length > SETTING_KEY_MAX)
        settings_refuse(file->settings, property->place, "a property's name may have at most %d bytes",
                        SETTING_KEY_MAX);
    else if (key_length > 0)
        settings_set(file->settings, property->place, property->key, property->written, property->final);
    else if (property->written != NULL)
        settings_refuse(file->settings, property->place, "this property has a value but no name");
}

static void close_element(void *context, struct element *element)
{
    struct file *file = context;
    if (element->mark == UNUSED)
        return;
    if (element->mark == MISSING)
        settings_refuse(file->settings, element->place, "the included file %s is missing, and there is no fallback",
                        VALUE_SHOWN(file->missing));
    else if (element_is(element, "property"))
        end_property(file);
    else if (element->text.len > 0) /* An empty <value> sets nothing. */
        set_part(file, element->name, element->text);
    if (element_is(element, "name"))
        file->property.place = element->place;
}

static bool add_file(struct settings *settings, const char *path, int depth)
{
    bytes contents;
    struct place place;
    if (!settings_read_file(settings, path, &contents, &place))
        return false;
    struct file file = {settings, path, .depth = depth};
    xml_read(settings, place, contents, (struct xml_handlers){open_element, close_element, &file});
    return true;
}

void settings_add_file(struct settings *settings, const char *name)
{
    if (settings->source->directory != NULL)
        add_file(settings, settings_path(settings, name), 0);
}
