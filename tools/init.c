#include "base/text.h"
#include "tools/commands.h"
#include "tools/shared/output.h"

enum bobbin_code command_init(struct job *job, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    if (store_init(options->data, options->journal == 0 ? STORE_JOURNAL_DEFAULT : options->journal, error) != BOBBIN_OK)
        return error_prefix(error, "cannot make a store");
    if (options->json)
        output_json(json_pack("{so}", "data", output_json_text(bytes_of_text(options->data))));
    else
        printf("Made a store in %s.\n", TEXT_SHOWN(bytes_of_text(options->data)));
    return BOBBIN_OK;
}
