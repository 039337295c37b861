/* Recovers a plan, and submits requests to it. Prints the seconds until the first answer, the seconds for the other
 * requests, and how many were admitted. Each file is a packed Answer that lists reservations. */
#include "base/file.h"
#include "records/ids.h"
#include "records/message.h"
#include "records/resources.h"
#include "tests/bench/rig.h"

#include <err.h>
#include <stdio.h>

/* Admission.java has the same. */
#define NOW_MS INT64_C(1800000000000)
#define QUEUE "root.plan"
enum { CAPACITY_MB = 3584000, CAPACITY_VCORES = 3500 };

enum { FILE_MAX = 1 << 30 };

static const Cluster__Answer *read_list(const char *directory, const char *name, struct arena *arena)
{
    struct bobbin_error error;
    bytes packed;
    rig_check(file_read(PATH_IN(directory, name), FILE_MAX, arena, &packed, &error), &error);
    return must(arena_unpack(arena, &cluster__answer__descriptor, packed));
}

/* As the store holds them: the id is in the key. */
static struct scheduler_change *as_stored(const Cluster__Answer *list, struct arena *arena)
{
    struct scheduler_change *stored = arena_alloc(arena, list->n_reservations * sizeof *stored);
    for (size_t i = 0; i < list->n_reservations; i++) {
        Yarn__ReservationAllocationState record = *list->reservations[i]->record;
        const Yarn__ReservationId *id = record.reservation_id;
        record.reservation_id = NULL;
        stored[i].id = (struct record_id){BOBBIN_RESERVATION, id->cluster_timestamp, id->id, 0, bytes_of_text(QUEUE)};
        stored[i].value = arena_pack(arena, &record.base);
    }
    return stored;
}

static void recover(struct rig *rig, const struct scheduler_change *stored, size_t count)
{
    struct bobbin_error error;
    for (size_t i = 0; i < count; i++)
        rig_check(scheduler_recover(rig->scheduler, &stored[i].id, stored[i].value, &error), &error);
    rig_start(rig);
    rig_register_node(rig, node_id_new(&rig->arena, bytes_of_text("node"), 1), "/rack",
                      resource_new(&rig->arena, CAPACITY_MB, CAPACITY_VCORES));
}

static void submit(struct rig *rig, const Yarn__ReservationAllocationState *request, Cluster__Answer *admitted)
{
    Cluster__NewReservation new_reservation = CLUSTER__NEW_RESERVATION__INIT;
    Cluster__SubmitReservation submission = CLUSTER__SUBMIT_RESERVATION__INIT;
    submission.id = RIG_CALL(rig, NEW_RESERVATION, new_reservation, &new_reservation).reservation_id;
    submission.definition = request->reservation_definition;
    MESSAGE_SET(&submission, user, request->user);
    MESSAGE_SET(&submission, queue, bytes_of_text(QUEUE));

    Cluster__Call call = CLUSTER__CALL__INIT;
    call.call_case = CLUSTER__CALL__CALL_SUBMIT_RESERVATION;
    call.submit_reservation = &submission;
    Cluster__Answer answer = CLUSTER__ANSWER__INIT;
    struct bobbin_error error;
    enum bobbin_code code = scheduler_call(rig->scheduler, &call, rig->now_ms, &rig->arena, &answer, &error);
    if (code == BOBBIN_FULL)
        return;
    rig_check(code, &error);
    scheduler_take_changes(rig->scheduler, &rig->changes);
    ARENA_APPEND(&rig->arena, admitted->reservations, admitted->n_reservations, answer.reservations[0]);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: admit DIRECTORY, which has a configuration and the files `held` and `requests`");
    struct arena arena = {0};
    struct config *config = rig_load_config(argv[1]);
    const Cluster__Answer *held = read_list(argv[1], "held", &arena);
    const Cluster__Answer *requests = read_list(argv[1], "requests", &arena);
    const struct scheduler_change *stored = as_stored(held, &arena);
    Cluster__Answer admitted = CLUSTER__ANSWER__INIT;

    double start = rig_seconds();
    struct rig rig = rig_create(config);
    rig.now_ms = NOW_MS + (held->n_reservations > 0); /* A later start gives other ids. */
    recover(&rig, stored, held->n_reservations);
    submit(&rig, requests->reservations[0]->record, &admitted);
    double ready = rig_seconds();
    for (size_t i = 1; i < requests->n_reservations; i++)
        submit(&rig, requests->reservations[i]->record, &admitted);
    printf("%.9f %.9f %zu\n", ready - start, rig_seconds() - ready, admitted.n_reservations);

    if (scheduler_count(rig.scheduler).reservations != held->n_reservations + admitted.n_reservations)
        errx(1, "the plan has lost reservations");
    struct bobbin_error error;
    rig_check(file_replace(argv[1], "admitted", arena_pack(&arena, &admitted.base), &error), &error);
    return 0;
}
