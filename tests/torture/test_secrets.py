"""A marker in every secret field, and in unknown ones, shows nowhere that it should not."""

import base64
import json
import subprocess
from random import Random

import model
import protocol_pb2 as rpc
import pytest
from cluster import Node, app_text, ask, attempt, submission
from web import HTTP, REST, Web

from records import apps_pb2, attempts_pb2, reservations_pb2, security_pb2

MARKER = b"Zq7-planted-secret-Xk9"
UNKNOWN = b"\xa2\x06" + bytes([len(MARKER)]) + MARKER
APP, ATTEMPT = "application_1_0001", "appattempt_1_0001_000001"


def spellings(secret):
    """As it is, in hex, and in base64 at each alignment."""
    return [secret, secret.hex().encode(), *(base64.b64encode(secret[skip:])[:20] for skip in range(3))]


def with_unknown_fields(message):
    for field, value in message.ListFields():
        if field.message_type:
            for part in value if field.label == field.LABEL_REPEATED else [value]:
                with_unknown_fields(part)
    message.MergeFromString(UNKNOWN)
    return message


def planted_changes(private_key):
    noise = Random(1).randbytes(20_000)  # Stops compression from hiding the marker in the files.
    launch = {
        "tokens": MARKER + noise,
        "tokens_conf": MARKER,
        "service_data": [{"key": b"shuffle", "value": MARKER}],
        "environment": [{"key": b"PASSWORD", "value": MARKER}],
        "command": [b"run --password " + MARKER],
        "localResources": [{"key": b"jar", "value": {"resource": {"scheme": b"s3", "userInfo": b"ann:" + MARKER}}}],
    }
    own_id = {"cluster_timestamp": 1, "id": 1}
    token = {"identifier": b"id", "password": MARKER, "kind": b"kind", "service": b"host"}
    keys = {"key_id": 1, "bytes": MARKER}
    messages = {
        APP: apps_pb2.ApplicationStateData(
            application_submission_context={"application_id": own_id, "am_container_spec": launch},
            caller_context={"context": b"cli", "signature": MARKER},
        ),
        ATTEMPT: attempts_pb2.ApplicationAttemptStateData(
            attemptId={"application_id": own_id, "attemptId": 1},
            app_attempt_tokens=MARKER,
            master_container={"container_token": token, "nodeId": {"host": b"n1", "port": 1}},
        ),
        "amrm-keys": security_pb2.AMRMTokenSecretManagerState(current_master_key=keys, next_master_key=keys),
        "RMDelegationToken_1": security_pb2.RMDelegationTokenIdentifierData(token_identifier={"sequenceNumber": 1}),
    }
    others = {"DelegationKey_1": bytes([1, 2, len(MARKER)]) + MARKER, "proxy-key": private_key, "epoch": UNKNOWN}
    reservation = with_unknown_fields(
        reservations_pb2.ReservationAllocationState(reservation_definition={"arrival": 1})
    )
    return [
        *(model.put(record_id, with_unknown_fields(message)) for record_id, message in messages.items()),
        *(rpc.Change(action="PUT", id=record_id.encode(), value=value) for record_id, value in others.items()),
        model.put("reservation_1_0001", reservation, "plan"),
    ]


class Planted:
    def __init__(self, store):
        key = subprocess.check_output("openssl genrsa 2048 | openssl pkcs8 -topk8 -nocrypt -outform DER", shell=True)
        self.store, self.changes = store, planted_changes(key)
        self.secrets = [MARKER, key[400:430], store.secret("reader")]
        self.ids = [change.id.decode() for change in self.changes]
        assert store.serve().connect().write(*self.changes).code == rpc.OK

    def shows_in(self, data):
        return any(spelling in data for secret in self.secrets for spelling in spellings(secret))

    def output(self, *command, **options):
        result = self.store.run(*command, status=None, **options)
        return result.stdout + result.stderr

    def default_output(self, where=None):
        kinds = [*self.store.status()["records"], "recovered", "reports", "nodes", "queues", "containers"]
        commands = [("status",), ("verify",), ("usage",), ("preemption",), *(("list", kind) for kind in kinds)]
        commands += [("get", one) for one in self.ids]
        return b"".join(self.output(*command, *form, where=where) for command in commands for form in ([], ["--json"]))

    def files(self):
        return b"".join(path.read_bytes() for path in self.store.data.iterdir() if path.is_file())


@pytest.fixture
def planted(store):
    return Planted(store)


def test_the_search_finds_each_record_when_secrets_are_asked_for(planted):
    for record_id in planted.ids:
        assert planted.shows_in(planted.output("get", record_id, "--secrets")), record_id
        assert planted.shows_in(planted.output("get", record_id, "--raw")), record_id


def test_no_default_output_or_log_shows_a_secret(planted):
    planted.store.kill()
    shown = planted.store.serve().log().encode() + planted.default_output()
    assert all(record_id.encode() in shown for record_id in planted.ids) and not planted.shows_in(shown)


def test_a_reader_receives_no_secret(planted):
    reader = planted.store.connect("tcp", "reader")
    calls = [{"get": {"id": change.id}} for change in planted.changes] + [
        {"load": {"kind": kind}} for kind in range(12)
    ]
    replies = [reader.call(**call) for call in [*calls, {"status": {}}, {"recovered": {}}, {"summaries": {}}]]
    replies.append(attempt(reader, list_apps={}))
    assert {reply.code for reply in replies} == {rpc.OK}
    assert not planted.shows_in(b"".join(reply.SerializeToString() for reply in replies))


def test_http_shows_no_secret(planted):
    planted.store.stop()
    web = Web(planted.store.serve(*HTTP))
    paths = ["/metrics", *(f"{REST}/apps{rest}" for rest in ("", f"/{APP}", f"/{APP}/appattempts"))]
    paths += [f"/api/{view}" for view in ("health", "queues", "nodes", "apps", "reservations", "preemption")]
    responses = [web.get(path) for path in (*paths, f"/api/apps/{APP}")]
    shown = b"".join(response.body for response in responses)
    assert {response.status for response in responses} == {200}
    assert ATTEMPT.encode() in shown and not planted.shows_in(shown)


def test_history_holds_no_secret(planted):
    store, record = planted.store, apps_pb2.ApplicationStateData.FromString(planted.changes[0].value)
    record.application_state = apps_pb2.RMAPP_FINISHED
    store.stop()
    writer = store.serve("--keep-history", "1d").connect()
    assert writer.write(model.put(APP, record), *map(model.remove, planted.ids)).code == rpc.OK
    (summary,) = writer.call(summaries={}).summaries
    store.run("compact")
    assert b"n1" in summary and summary in planted.files() and not planted.shows_in(planted.files())


def test_a_launch_context_reaches_its_node_and_nobody_else(planted):
    store, writer, reader = planted.store, planted.store.connect(), planted.store.connect("tcp", "reader")
    launch = apps_pb2.ApplicationStateData.FromString(planted.changes[0].value).application_submission_context
    store.run("remove", APP)
    store.run("put", "epoch", "-", stdin=b'{"id": "epoch", "epoch": 1}')
    node, app = Node("n1").register(writer), ask(writer, new_app={}).app_id
    submit = submission(app, am_container_spec=launch.am_container_spec)
    replies = [attempt(writer, submit={**submit, "context": submit["context"][:cut]}) for cut in (-1, 200, None)]
    replies.append(attempt(reader, heartbeat=node.next_heartbeat()))
    assert [reply.code for reply in replies] == [rpc.MALFORMED, rpc.MALFORMED, rpc.OK, rpc.DENIED]
    assert planted.shows_in(node.heartbeat(writer)[0].context)
    replies += [
        attempt(reader, **{f"list_{kind}": {}}) for kind in ("apps", "nodes", "queues", "containers", "preemption")
    ]
    shown = b"".join(reply.SerializeToString() for reply in replies) + planted.default_output()
    shown += planted.output("submit", "--json", MARKER.decode()) + planted.output("kill", app_text(app), "--json")
    assert b"container_" in shown and not planted.shows_in(shown + store.log().encode())


def test_no_error_about_a_bad_record_or_secret_quotes_it(planted):
    store, writer, messages = planted.store, planted.store.connect(), []
    for change in planted.changes:
        for value in (change.value[:-1], change.value + b"\xff", b"\x0b" + change.value):
            messages.append(writer.write(rpc.Change(action="PUT", id=change.id, plan=change.plan, value=value)).message)
    stranger = store.connect("tcp")
    stranger.secret = MARKER
    messages.append(stranger.call(status={}).message)
    assert all(messages)

    text = MARKER.decode()
    for launch in ({"tokens": text}, {"command": text}, {"environment": [text]}, {"environment": [{"value": [text]}]}):
        record = json.dumps({"id": APP, "application_submission_context": {"am_container_spec": launch}})
        for sent in (record, record.replace(text, text + "\\q"), record.replace(f'"{text}"', text)):
            messages.append(store.error("put", "app", "-", stdin=sent.encode()))
    assert not planted.shows_in(("".join(messages) + store.log()).encode())


@pytest.mark.parametrize(("damaged", "serving"), [(False, False), (True, False), (True, True)])
def test_removal_and_compaction_leave_no_secret_in_any_file(planted, damaged, serving):
    store = planted.store
    store.stop()
    assert MARKER in (store.data / "journal").read_bytes() and MARKER in (
        tables := (store.data / "data.mdb").read_bytes()
    )
    if damaged:  # A record that is set aside holds its secrets too.
        (store.data / "data.mdb").write_bytes(tables.replace(b"shuffle", b"shuffly"))
        assert not planted.shows_in(shown := planted.default_output()) and b"set aside" in shown
    if serving:
        store.serve()
    store.run("remove", *(record_id for record_id in planted.ids if record_id != ATTEMPT))
    assert planted.shows_in(planted.files())
    store.run("compact")
    assert not planted.shows_in(planted.files())


@pytest.mark.parametrize("serving", [False, True])
def test_a_removed_secret_does_not_leave_the_data_directory(planted, serving):
    store = planted.store
    if not serving:
        store.stop()
    assert planted.shows_in(store.run("backup", "-").stdout)
    store.run("remove", *(record_id for record_id in planted.ids if record_id != ATTEMPT))
    assert planted.shows_in(planted.files())
    assert not planted.shows_in(store.run("backup", "-").stdout)
