#include "base/text.h"
#include "tools/commands.h"
#include "tools/output.h"

enum bobbin_code command_compact(struct job *job, struct bobbin_error *error)
{
    struct store_compaction compaction = {.progress = output_progress};
    crash_explain(job->options.data);
    enum bobbin_code code = store_compact(job->options.data, &compaction, error);
    output_progress("", 0, 0);
    if (code != BOBBIN_OK)
        return error_prefix(error, "cannot compact");
    if (job->options.json)
        output_json(json_pack("{sI sI}", "bytes_before", (json_int_t)compaction.bytes_before, "bytes_after",
                              (json_int_t)compaction.bytes_after));
    else
        printf("Compacted from %s to %s.\n", SIZE_SHOWN(compaction.bytes_before), SIZE_SHOWN(compaction.bytes_after));
    return BOBBIN_OK;
}
