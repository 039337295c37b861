"""Random batches, and a dictionary that says what a store must then hold."""

import protocol_pb2 as rpc

from records import apps_pb2, attempts_pb2, reservations_pb2, security_pb2


def put(record_id, record, plan=""):
    value = record.SerializeToString()
    return rpc.Change(action=rpc.Change.PUT, id=record_id.encode(), plan=plan.encode(), value=value, use_reserve=True)


def remove(record_id):
    return rpc.Change(action=rpc.Change.REMOVE, id=record_id.encode())


def app_id(cluster, number):
    return f"application_{cluster}_{number:04}"


def put_app(cluster, number, filler=b"", live=True, new=False):
    record = apps_pb2.ApplicationStateData(diagnostics=filler, application_state=None if live else "RMAPP_FINISHED")
    own_id = record.application_submission_context.application_id
    own_id.cluster_timestamp, own_id.id = cluster, number
    change = put(app_id(cluster, number), record)
    change.use_reserve = not new
    return change


def put_attempt(cluster, number, attempt, filler=b""):
    own_id = {"application_id": {"cluster_timestamp": cluster, "id": number}, "attemptId": attempt}
    record = attempts_pb2.ApplicationAttemptStateData(attemptId=own_id, diagnostics=filler)
    return put(f"appattempt_{cluster}_{number:04}_{attempt:06}", record)


def put_reservation(cluster, number, filler=b""):
    return put(f"reservation_{cluster}_{number:04}", reservations_pb2.ReservationAllocationState(user=filler), "plan")


def put_token(number, filler=b""):
    identifier = {"sequenceNumber": number, "owner": filler}
    return put(f"RMDelegationToken_{number}", security_pb2.RMDelegationTokenIdentifierData(token_identifier=identifier))


def random_change(random, cluster, records):
    number = random.randrange(12) * 100  # Several runs of ids.
    size = random.choice([20, 20, 300, 300, 1500, 5000, 9000])
    filler = random.randbytes(size) if random.random() < 0.7 else random.randbytes(4) * (size // 4)
    choice = random.random()
    if choice < 0.2:
        return remove(random.choice([*records, app_id(cluster, number)]))
    if choice < 0.23:
        return put_token(number + cluster, filler)
    if choice < 0.26 and cluster == 1:
        return rpc.Change(action=rpc.Change.PUT, id=b"epoch", value=bytes([8, random.randrange(128)]))
    if choice < 0.33:
        return put_reservation(cluster, number, filler)
    if choice < 0.6 and app_id(cluster, number) in records:
        return put_attempt(cluster, number, random.randrange(1, 4), filler)
    return put_app(cluster, number, filler, live=random.random() < 0.6)


def owner(record_id):
    """The cluster that random_change made it for."""
    return 1 if record_id == "epoch" else int(record_id.split("_")[1]) % 100


def apply(records, change):
    record_id = change.id.decode()
    if change.action == rpc.Change.PUT:
        return {**records, record_id: change.value}
    its_attempts = record_id.replace("application", "appattempt") + "_"
    return {
        other: value for other, value in records.items() if other != record_id and not other.startswith(its_attempts)
    }


def random_batch(random, cluster, records, size=0):
    """The changes, all of one cluster and at least `size` bytes, and the records after them."""
    changes = []
    for _ in range(random.choice([1, 1, 1, 2, 3, 6])):
        large = size and not changes
        changes.append(
            put_app(cluster, 50, random.randbytes(size)) if large else random_change(random, cluster, records)
        )
        records = apply(records, changes[-1])
    return changes, records


def summarised(summaries, records, changes):
    """The apps in history after these changes."""
    for change in changes:
        record_id = change.id.decode()
        if change.action == rpc.Change.REMOVE_ALL:
            return frozenset()
        if change.action == rpc.Change.PUT:
            summaries -= {record_id}
        elif record_id.startswith("application") and record_id in records:
            is_finished = apps_pb2.ApplicationStateData.FromString(records[record_id]).HasField("application_state")
            summaries |= {record_id} if is_finished else set()
        records = apply(records, change)
    return summaries
