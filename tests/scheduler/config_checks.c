#include "tests/scheduler/config_checks.h"

#include <stdio.h>
#include <stdlib.h>

static struct config **configs;
static size_t config_count;

void configs_free(void)
{
    while (config_count > 0)
        config_free(configs[--config_count]);
    scratch_remove();
}

const struct config *config_kept(struct config *config)
{
    ARENA_APPEND(&scratch_arena, configs, config_count, config);
    return config;
}

const struct config *config_after(const struct config *previous, const char *text)
{
    struct config *config;
    ASSERT_OK(conf_load(text, previous, &config, &last_error));
    return config_kept(config);
}

const struct config *accepted(const char *text)
{
    return config_after(NULL, text);
}

const struct queue_config *queue_in(const struct config *config, const char *name)
{
    const struct queue_config *queue;
    ASSERT_OK(config_find_queue(config, bytes_of_text(name), &queue, &last_error));
    return queue;
}

void config_expect_refusals(const struct config *previous, const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct config *config;
        cr_assert_eq(conf_load(examples[i].text, previous, &config, &last_error), BOBBIN_MALFORMED, "%.500s",
                     examples[i].text);
        cr_expect_not_null(strstr(last_error.message, examples[i].words), "\"%s\" is not in: %s", examples[i].words,
                           last_error.message);
    }
}

char *text_repeated(const char *format, int count)
{
    char *buffer;
    size_t size;
    FILE *out = must(open_memstream(&buffer, &size));
    for (int i = 0; i < count; i++)
        fprintf(out, format, i);
    fclose(out);
    char *text = arena_text(&scratch_arena, bytes_of(buffer, size));
    free(buffer);
    return text;
}
