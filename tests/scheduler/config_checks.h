/* What the tests of the configuration share. Configurations are freed when a test ends. */
#ifndef TESTS_SCHEDULER_CONFIG_CHECKS_H
#define TESTS_SCHEDULER_CONFIG_CHECKS_H

#include "tests/support/conf.h"
#include "tests/support/scratch.h"

#define CONFIG_SUITE(name) TestSuite(name, .fini = configs_free, .timeout = 60)
#define DOMINANT "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator\n"
#define TWO_QUEUES "root.queues=a,b\nroot.a.capacity=25\nroot.b.capacity=75\n"

/* A text for conf_load, and words of the message that it brings. */
struct example {
    const char *text, *words;
};

void configs_free(void);
const struct config *config_kept(struct config *config);
const struct config *config_after(const struct config *previous, const char *text);
const struct config *accepted(const char *text);
const struct queue_config *queue_in(const struct config *config, const char *name);

void config_expect_refusals(const struct config *previous, const struct example *examples, size_t count);
#define EXPECT_REFUSALS(previous, ...)                                                                                 \
    config_expect_refusals(previous, (struct example[]){__VA_ARGS__},                                                  \
                           sizeof((struct example[]){__VA_ARGS__}) / sizeof(struct example))

/* `format` with each number below `count` in turn. */
char *text_repeated(const char *format, int count);

#endif
