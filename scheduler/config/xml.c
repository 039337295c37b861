#include "scheduler/config/xml.h"

#include <expat.h>
#include <stdio.h>
#include <stdlib.h>

struct reader {
    struct settings *settings;
    struct xml_handlers handlers;
    XML_Parser parser;
    const char *file;
    struct element open[XML_DEPTH_MAX];
    char names[XML_DEPTH_MAX][32]; /* A longer one is cut short, and still matches none of Hadoop's. */
    int depth;
    char *text;
    size_t text_length, text_room;
};

static const char *local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon == NULL ? name : colon + 1;
}

const char *element_attribute(const struct element *element, const char *name)
{
    for (const char **pair = element->attributes; pair[0] != NULL; pair += 2)
        if (strcmp(local_name(pair[0]), name) == 0)
            return pair[1];
    return NULL;
}

static struct place here(const struct reader *reader)
{
    return (struct place){reader->file, XML_GetCurrentLineNumber(reader->parser)};
}

static bool stops(struct reader *reader)
{
    if (settings_failed(reader->settings))
        XML_StopParser(reader->parser, XML_FALSE);
    return settings_failed(reader->settings);
}

static void on_open(void *context, const char *name, const char **attributes)
{
    struct reader *reader = context;
    if (reader->depth == XML_DEPTH_MAX)
        settings_refuse(reader->settings, here(reader), "elements nest more than %d deep", XML_DEPTH_MAX);
    if (stops(reader))
        return;
    int depth = reader->depth++;
    snprintf(reader->names[depth], sizeof reader->names[depth], "%s", local_name(name));
    reader->open[depth] = (struct element){reader->names[depth], here(reader),
                                           depth == 0 ? NULL : &reader->open[depth - 1], .attributes = attributes};
    reader->text_length = 0;
    if (reader->handlers.open != NULL)
        reader->handlers.open(reader->handlers.context, &reader->open[depth]);
}

static void on_text(void *context, const char *text, int length)
{
    struct reader *reader = context;
    size_t needed = reader->text_length + (size_t)length;
    if (needed >= reader->text_room) {
        reader->text_room = 2 * needed + 1;
        reader->text = must(realloc(reader->text, reader->text_room));
    }
    memcpy(reader->text + reader->text_length, text, (size_t)length);
    reader->text_length = needed;
}

static void on_close(void *context, const char *name)
{
    (void)name;
    struct reader *reader = context;
    if (stops(reader))
        return;
    struct element *element = &reader->open[--reader->depth];
    element->text = bytes_of(reader->text, reader->text_length);
    reader->handlers.close(reader->handlers.context, element);
    reader->text_length = 0;
}

static void on_doctype(void *context, const char *name, const char *system_id, const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    struct reader *reader = context;
    settings_refuse(reader->settings, here(reader), "a DOCTYPE is not allowed; use xi:include and ${} instead");
    stops(reader);
}

void xml_read(struct settings *settings, struct place file, bytes contents, struct xml_handlers handlers)
{
    struct reader reader = {settings, handlers, must(XML_ParserCreate(NULL)), .file = file.file};
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_open, on_close);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
    if (XML_Parse(reader.parser, (const char *)contents.data, (int)contents.len, XML_TRUE) != XML_STATUS_OK)
        settings_refuse(settings, here(&reader), "bad XML: %s", XML_ErrorString(XML_GetErrorCode(reader.parser)));
    XML_ParserFree(reader.parser);
    free(reader.text);
}
