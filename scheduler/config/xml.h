/* Reads XML as Hadoop does, by the local names of elements and attributes. DTDs, and so entities, are refused. */
#ifndef SCHEDULER_CONFIG_XML_H
#define SCHEDULER_CONFIG_XML_H

#include "scheduler/config/settings.h"

enum { XML_DEPTH_MAX = 32 };

struct element {
    const char *name;
    struct place place;
    struct element *parent;  /* NULL for the outermost. */
    const char **attributes; /* Only while it opens. */
    bytes text;              /* Only while it closes: what follows its last child. */
    int mark;                /* For the handlers; it starts as 0. */
};

struct xml_handlers {
    void (*open)(void *context, struct element *element); /* May be NULL. */
    void (*close)(void *context, struct element *element);
    void *context;
};

/* Stops once `settings` has failed. */
void xml_read(struct settings *settings, struct place file, bytes contents, struct xml_handlers handlers);
const char *element_attribute(const struct element *element, const char *name); /* NULL if there is none. */

static inline bool element_is(const struct element *element, const char *name)
{
    return element != NULL && strcmp(element->name, name) == 0;
}

#endif
