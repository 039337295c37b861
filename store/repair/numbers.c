/* Keeps an epoch or a token's number from being handed out twice. */
#include "store/repair/salvage.h"

#include "records/cluster.pb-c.h"
#include "records/codec.h"
#include "records/security.pb-c.h"

#include <sys/param.h>

void numbers_note(struct salvage *salvage, bytes key, bytes sealed)
{
    struct counters *highest = &salvage->highest;
    enum bobbin_kind kind = key_kind(key);
    ProtobufCMessage *record;
    bytes value;
    if (kind == BOBBIN_TOKEN)
        highest->sequence = MAX(highest->sequence, (uint32_t)key_decode(key).number);
    if ((kind != BOBBIN_EPOCH && kind != BOBBIN_TOKEN_SEQUENCE) || !unseal(&salvage->sealer, key, sealed, &value) ||
        record_unpack(kind, value, &salvage->scratch, &record, &(struct bobbin_error){0}) != BOBBIN_OK)
        return;
    if (kind == BOBBIN_EPOCH)
        highest->epoch = MAX(highest->epoch, ((Yarn__Epoch *)record)->epoch);
    else
        highest->sequence = MAX(highest->sequence, (uint32_t)((Yarn__TokenSequence *)record)->sequence_number);
}

bool salvage_may_have_lost_others(const struct salvage *salvage)
{
    return !salvage->tallies_are_proven && !(salvage->tree_is_whole && salvage->commit.is_certain);
}

static bool is_in_doubt(struct salvage *salvage, enum bobbin_kind kind)
{
    struct tables *tables = &salvage->contents->tables;
    struct key buffer;
    bytes key = key_of_kind(kind, &buffer);
    return salvage->lost_writes || tables_get(tables, TABLE_ASIDE, key, NULL) ||
           (salvage_may_have_lost_others(salvage) && !tables_get(tables, TABLE_RECORDS, key, NULL));
}

void numbers_advance(struct salvage *salvage)
{
    struct store_repair *job = salvage->job;
    job->moved_epoch = is_in_doubt(salvage, BOBBIN_EPOCH);
    job->moved_sequence = is_in_doubt(salvage, BOBBIN_TOKEN_SEQUENCE);
    job->counters = counters_read(salvage->contents);
    job->counters.epoch = MAX(job->counters.epoch, salvage->highest.epoch);
    job->counters.sequence = MAX(job->counters.sequence, salvage->highest.sequence);
    if (job->moved_epoch)
        counters_advance_epoch(&job->counters, job->terms, salvage->contents);
    if (job->moved_sequence)
        counters_advance_sequence(&job->counters, job->terms, salvage->contents);
}
