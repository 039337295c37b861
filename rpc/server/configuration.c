/* Hadoop's configuration: read at start, and again when asked. */
#include "rpc/server/calls.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system.h"

#include <stdlib.h>

static enum bobbin_code load(const char *directory, const struct config *previous, struct config **out,
                             struct bobbin_error *error)
{
    return config_load(&(struct config_source){directory, file_read, getenv}, previous, out, error);
}

static void log_configuration(const struct configuration *configuration)
{
    const struct config *config = configuration->current;
    log_line(LOG_INFO, "read %zu queue(s) from %s", config->queue_count, configuration->directory);
    for (size_t i = 0; i < config->unimplemented_count; i++)
        log_line(LOG_WARNING, "%s", config->unimplemented[i]);
}

enum bobbin_code configuration_open(struct configuration *configuration, const char *directory,
                                    struct bobbin_error *error)
{
    configuration->directory = directory;
    enum bobbin_code code = load(directory, NULL, &configuration->current, error);
    if (code == BOBBIN_OK && directory != NULL)
        log_configuration(configuration);
    return code;
}

/* It is held to the rules of a running scheduler even while there is none, or a queue could go with apps in it. */
static enum bobbin_code reload(struct service *service, struct bobbin_error *error)
{
    struct configuration *configuration = &service->configuration;
    struct scheduler *scheduler = service->term.scheduler;
    struct config *config = NULL;
    enum bobbin_code code = load(configuration->directory, configuration->current, &config, error);
    if (code == BOBBIN_OK && scheduler == NULL)
        code = survey_all(service, &scheduler, error);
    if (code == BOBBIN_OK)
        code = scheduler_configure(scheduler, config, term_now_ms(service), error);
    if (service->term.scheduler != NULL)
        unstored_collect(service);
    if (code != BOBBIN_OK) {
        config_free(config);
        return error_prefix(error, "the old configuration stays");
    }
    note_outside_change(service);
    survey_drop(service);
    config_free(configuration->current);
    configuration->current = config;
    log_configuration(configuration);
    return BOBBIN_OK;
}

void service_reload(struct service *service)
{
    struct bobbin_error *fault = &service->configuration.fault;
    lease_advance(&service->lease, system_now_ms());
    if (service->configuration.directory == NULL)
        log_line(LOG_WARNING, "there is no configuration to read again: the server was started without --conf");
    else if ((fault->code = reload(service, fault)) != BOBBIN_OK)
        log_line(LOG_ERROR, "%s", fault->message);
}
