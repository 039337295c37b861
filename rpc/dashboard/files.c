#include "rpc/dashboard/files.h"

#include <string.h>

/* Each name and then its text, both terminated. An empty name ends them. */
__asm__(".pushsection .rodata\n"
        "page_files:\n"
        ".irp name, index.html, icon.svg, page.css, charts.css, main.js, dom.js, format.js, place.js, parts.js, "
        "table.js, bars.js, chart.js, server.js, health.js, queues.js, nodes.js, apps.js, app.js, plan.js, "
        "reservations.js, preemption.js, simulation.js\n"
        ".asciz \"\\name\"\n"
        ".incbin \"rpc/dashboard/page/\\name\"\n"
        ".byte 0\n"
        ".endr\n"
        ".byte 0\n"
        ".popsection");
extern const char page_files[] __attribute__((visibility("hidden")));

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

const char *page_file(const char *name)
{
    for (const char *each = page_files; *each != '\0'; each = after(after(each))) {
        if (strcmp(each, name) == 0)
            return after(each);
    }
    return NULL;
}
