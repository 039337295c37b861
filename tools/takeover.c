#include "records/message.h"
#include "tools/commands.h"
#include "tools/shared/output.h"

#include <inttypes.h>

static void print_json(const Rpc__Reply *reply)
{
    for (size_t i = 0; i < reply->n_losses; i++) {
        const Rpc__Loss *loss = reply->losses[i];
        output_json(json_pack("{ss? ss? so}", "id", loss->id, "outcome", loss->outcome, "reason",
                              output_json_text(loss->reason)));
    }
    output_json(json_pack("{sI}", "lost", (json_int_t)reply->loss_count));
}

static void print_table(const Rpc__Reply *reply)
{
    struct table table = {0};
    if (reply->n_losses > 0)
        table_add(&table, (bytes[]){bytes_of_text("ID"), bytes_of_text("OUTCOME"), bytes_of_text("REASON")}, 3);
    for (size_t i = 0; i < reply->n_losses; i++) {
        const Rpc__Loss *loss = reply->losses[i];
        table_add(&table, (bytes[]){bytes_of_text(loss->id), bytes_of_text(loss->outcome), loss->reason}, 3);
    }
    table_finish(&table);
    printf("bobbin's scheduler holds the store. It lost %" PRIu64 " app(s) or reservation(s)%s.\n", reply->loss_count,
           reply->loss_count > reply->n_losses ? ", which the server's log names" : "");
}

enum bobbin_code command_takeover(struct job *job, struct bobbin_error *error)
{
    Rpc__Takeover takeover = RPC__TAKEOVER__INIT;
    MESSAGE_SET(&takeover, force, job->options.force);
    Rpc__Request request = {CALL(TAKEOVER, takeover, &takeover)};
    struct exchange exchange = {.request = &request, .arena = &job->arena};
    enum bobbin_code code = job_connect(job, WITHOUT_RECOVERY, error);
    if (code == BOBBIN_OK)
        code = client_call(job->client, &exchange, error);
    if (code == BOBBIN_OK && job->options.json)
        print_json(exchange.reply);
    else if (code == BOBBIN_OK)
        print_table(exchange.reply);
    return code;
}
