/* --conf, for the commands that run a scheduler of their own. */
#include "base/file.h"
#include "base/log.h"
#include "tools/commands.h"

#include <stdlib.h>

struct config_source job_config_source(const struct job *job)
{
    return (struct config_source){job->options.conf, file_read, getenv};
}

enum bobbin_code job_load_config(const struct job *job, struct config **out, struct bobbin_error *error)
{
    struct config_source source = job_config_source(job);
    enum bobbin_code code = config_load(&source, NULL, out, error);
    for (size_t i = 0; code == BOBBIN_OK && i < (*out)->unimplemented_count; i++)
        log_line(LOG_WARNING, "%s", (*out)->unimplemented[i]);
    return code;
}

enum bobbin_code job_epoch_terms(const struct job *job, struct counter_terms *out, struct bobbin_error *error)
{
    struct config *config;
    struct config_source source = job_config_source(job);
    if (config_load(&source, NULL, &config, error) != BOBBIN_OK)
        return error_code(error);
    *out = (struct counter_terms){.epoch_base = config->epoch_base, .epoch_range = config->epoch_range};
    config_free(config);
    return BOBBIN_OK;
}
