#include "scheduler/config/settings.h"

#include "base/text.h"
#include "scheduler/config/values.h"

#include <stdarg.h>
#include <stdio.h>

enum { SUBSTITUTIONS_MAX = 20, SHOWN_MAX = 200 };

static char *place_shown(struct place place, struct arena *arena)
{
    return place.line == 0 ? arena_printf(arena, "%s", place.file)
                           : arena_printf(arena, "%s:%zu", place.file, place.line);
}

char *setting_origin(const struct setting *setting, struct arena *arena)
{
    char key[SHOWN_MAX];
    return arena_printf(arena, "%s: %s", place_shown(setting->place, &setting->owner->arena),
                        text_escape(bytes_of_text(setting->key), key, sizeof key));
}

__attribute__((format(printf, 3, 0))) static void refuse(struct settings *settings, const char *where,
                                                         const char *format, va_list args)
{
    char why[sizeof settings->error.message];
    vsnprintf(why, sizeof why, format, args);
    error_format(&settings->error, BOBBIN_MALFORMED, "%s: %s", where, why);
}

void settings_refuse(struct settings *settings, struct place place, const char *format, ...)
{
    if (settings_failed(settings))
        return;
    va_list args;
    va_start(args, format);
    refuse(settings, place_shown(place, &settings->arena), format, args);
    va_end(args);
}

void setting_refuse(const struct setting *setting, const char *format, ...)
{
    if (settings_failed(setting->owner))
        return;
    va_list args;
    va_start(args, format);
    refuse(setting->owner, setting_origin(setting, &setting->owner->arena), format, args);
    va_end(args);
}

static struct place whole_file(struct settings *settings, const char *path)
{
    return (struct place){text_escape(bytes_of_text(path), arena_alloc(&settings->arena, SHOWN_MAX), SHOWN_MAX), 0};
}

const char *settings_path(struct settings *settings, const char *path)
{
    return path[0] == '/' ? path : arena_printf(&settings->arena, "%s/%s", settings->source->directory, path);
}

bool settings_read_file(struct settings *settings, const char *path, bytes *contents, struct place *place)
{
    *place = whole_file(settings, path);
    if (++settings->files > SETTINGS_FILES_MAX)
        settings_refuse(settings, *place, "a configuration may read at most %d files", SETTINGS_FILES_MAX);
    if (settings_failed(settings))
        return false;
    struct bobbin_error error;
    enum bobbin_code code =
        settings->source->read_file(path, SETTINGS_SIZE_MAX - settings->size, &settings->arena, contents, &error);
    if (code == BOBBIN_OK)
        settings->size += contents->len;
    else if (code == BOBBIN_TOO_LARGE)
        error_format(&settings->error, code, "%s: a configuration's files may hold at most %s in all", place->file,
                     SIZE_SHOWN(SETTINGS_SIZE_MAX));
    else if (code != BOBBIN_NOT_FOUND)
        settings->error = error;
    return code == BOBBIN_OK;
}

void settings_set(struct settings *settings, struct place place, const char *key, const char *written, bool final)
{
    struct setting *setting = table_get(settings->by_key, bytes_of_text(key));
    if (setting == NULL) {
        setting = ARENA_NEW(&settings->arena, struct setting, {.owner = settings, .key = key});
        table_put(&settings->by_key, &settings->arena, bytes_of_text(key), setting);
        ARENA_APPEND(&settings->arena, settings->all, settings->count, setting);
    }
    if (written != NULL && !setting->final)
        *setting = (struct setting){settings, place, key, written, .for_scheduler = settings->for_scheduler};
    setting->final |= final;
}

/* The first "${name}" whose name has no space or dollar sign, or no bytes. */
static bytes first_reference(const char *text)
{
    for (const char *start = text; (start = strstr(start, "${")) != NULL; start++) {
        size_t length = strcspn(start + 2, "} $");
        if (length > 0 && start[2 + length] == '}')
            return bytes_of(start, length + 3);
    }
    return (bytes){0};
}

/* NAME, NAME-default for one that is unset, or NAME:-default for one that is unset or empty. */
static const char *from_environment(const struct config_source *source, char *name)
{
    char *dash = strchr(name, '-');
    bool or_empty = dash != NULL && dash > name && dash[-1] == ':';
    if (dash != NULL)
        dash[or_empty ? -1 : 0] = '\0';
    const char *value = source->environment == NULL ? NULL : source->environment(name);
    return dash != NULL && (value == NULL || (or_empty && value[0] == '\0')) ? dash + 1 : value;
}

static const char *referent(struct settings *settings, bytes reference)
{
    bytes name = bytes_of(reference.data + 2, reference.len - 3);
    const char *value = NULL;
    if (bytes_start_with(name, bytes_of_text("env.")))
        value = from_environment(settings->source, arena_text(&settings->arena, name) + strlen("env."));
    struct setting *setting = table_get(settings->by_key, name);
    return value == NULL && setting != NULL ? setting->written : value;
}

/* As in Hadoop, it stops at the first name that has no value. */
static const char *expand(const struct setting *setting)
{
    struct settings *settings = setting->owner;
    const char *text = setting->written;
    for (int round = 0; round < SUBSTITUTIONS_MAX && !settings_failed(settings); round++) {
        bytes reference = first_reference(text);
        const char *value = reference.len == 0 ? NULL : referent(settings, reference);
        if (value == NULL)
            return text;
        settings->size += strlen(text) + strlen(value);
        if (settings->size > SETTINGS_SIZE_MAX)
            setting_refuse(setting, "its ${} values take the configuration over %s", SIZE_SHOWN(SETTINGS_SIZE_MAX));
        const char *start = (const char *)reference.data;
        text = arena_printf(&settings->arena, "%.*s%s%s", (int)(start - text), text, value, start + reference.len);
    }
    setting_refuse(setting, "it takes %d or more ${} substitutions; does a value refer to itself?", SUBSTITUTIONS_MAX);
    return "";
}

const struct setting *setting_read(struct setting *setting)
{
    if (setting == NULL || setting->written == NULL)
        return NULL;
    if (setting->value == NULL)
        setting->value = value_trimmed(&setting->owner->arena, bytes_of_text(expand(setting)));
    return setting;
}

const struct setting *settings_find(struct settings *settings, const char *key_format, ...)
{
    char key[SETTING_KEY_MAX + 2]; /* One that is cut short is still too long to match. */
    va_list args;
    va_start(args, key_format);
    vsnprintf(key, sizeof key, key_format, args);
    va_end(args);
    return setting_read(table_get(settings->by_key, bytes_of_text(key)));
}

const struct setting *settings_blame(struct settings *settings, const char *key)
{
    const struct setting *setting = settings_find(settings, "%s", key);
    if (setting != NULL)
        return setting;
    const char *directory = settings->source->directory;
    struct place place = whole_file(settings, directory == NULL ? "the defaults" : directory);
    return ARENA_NEW(&settings->arena, struct setting, {.owner = settings, .place = place, .key = key});
}
