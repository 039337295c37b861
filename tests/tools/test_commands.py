"""The bobbin command, built with AddressSanitizer, as an operator uses it."""

import base64
import json
import os
import pty
import re
import subprocess

import pytest
from harness import RELEASE, ROOT, Store, app, wait_for

APP = "application_1_0001"
SECRET = "correct-horse"
WITH_SECRET = app(1, application_submission_context={"am_container_spec": {"command": [SECRET]}})
ATTEMPT = {"id": "appattempt_1_0001_000001", "start_time": 1700000000000}
RESERVATION = {
    "id": "reservation_1_0001",
    "plan": "root.batch",
    "start_time": 1000,
    "end_time": 9000,
    "allocation_requests": [{"start_time": 2000, "end_time": 3000, "resource": {"memory": 4096, "virtual_cores": 2}}],
}


@pytest.fixture(params=["offline", "served"])
def either(request, store):
    return store.serve() if request.param == "served" else store


def test_records_go_in_come_out_and_are_removed(either):
    either.put("app", WITH_SECRET, app(2, application_state="finished"))
    assert either.json("put", "attempt", "-", stdin=json.dumps(ATTEMPT).encode()) == [{"id": ATTEMPT["id"]}]
    either.put("reservation", RESERVATION)
    assert either.run("list", "attempts").stdout.decode().split("\n")[1].split() == [
        *(ATTEMPT["id"], "live", "2023-11-14T22:13:20Z", "-", "-", "-")
    ]
    assert either.json("get", "reservation_1_1")[0]["plan"] == "root.batch"
    status = either.status()
    assert status["serving"] == (either.server is not None)
    assert [status["records"][kind] for kind in ("apps", "attempts", "reservations")] == [2, 1, 1]

    assert either.json("remove", APP, "reservation_1_1") == [{"id": APP}, {"id": "reservation_1_0001"}]
    assert (either.ids("apps"), either.ids("attempts"), either.ids("reservations")) == (["application_1_0002"], [], [])
    assert f"does not hold {APP}" in either.error("remove", "application_1_0002", APP)
    assert either.json("verify") == [{"verified": 1, "problems": 0}]


def test_a_killed_server_recovers_live_apps_and_plans(store):
    store.serve().put("app", app(1), app(2, application_state="killed"), app(3))
    store.put("attempt", ATTEMPT, {"id": "appattempt_1_0002_000001"})
    store.put("reservation", RESERVATION)
    store.kill()
    assert "recovered 2 live app(s), 1 attempt(s) and 1 reservation(s)" in store.serve().log()
    plan = {"name": "root.batch", "reservations": 1, "peak_memory_mb": 4096, "peak_vcores": 2}
    assert store.status()["recovered"] == {"apps": 2, "attempts": 1, "reservations": 1, "plans": [plan]}
    recovered = [(row["id"], row["state"]) for row in store.json("list", "recovered")]
    assert recovered == [(APP, "ACCEPTED"), ("application_1_0003", "SUBMITTED")]


def test_raw_bytes_and_json_with_secrets_both_copy_a_record(store):
    store.put("app", WITH_SECRET)
    raw = store.run("get", APP, "--raw").stdout + b"\xf8\x07\x05"  # With a field from some newer Hadoop.
    store.run("put", "app", "--raw", "-", stdin=raw)
    copy = store.json("get", APP, "--secrets")
    store.run("remove", APP)
    store.put("app", *copy)
    assert store.run("get", APP, "--raw").stdout == raw


def test_a_raw_reservation_needs_its_plan_and_id(store):
    put = ("put", "reservation", "--raw", "-")
    assert "--id" in store.error(*put, "--plan", "p", stdin=b"\x18\x01")
    assert "plan" in store.error(*put, "--id", "reservation_1_0001", stdin=b"\x18\x01")
    store.run(*put, "--plan", "p", "--id", "reservation_1_0001", stdin=b"\x18\x01")
    assert store.run("get", "reservation_1_0001", "--raw").stdout == b"\x18\x01"


def test_secrets_show_only_when_asked_for_and_never_to_a_reader(store):
    store.serve().put("app", WITH_SECRET)
    reader = ("--server", store.urls["tls+tcp"], "--credentials", store.credentials("reader"))
    for where in (None, reader):
        for command in (("get", APP), ("get", APP, "--json"), ("list", "apps"), ("list", "apps", "--json")):
            assert SECRET.encode() not in store.run(*command, where=where).stdout
        assert "redacted" in store.put("app", *store.json("get", APP, where=where), status=1).stderr.decode()
    assert SECRET.encode() in store.run("get", APP, "--secrets").stdout
    for flag in ("--secrets", "--raw"):
        assert "role writer" in store.error("get", APP, flag, where=reader)
    assert SECRET not in store.error("put", "app", "-", stdin=b'{"command": "%s\n' % SECRET.encode())


def test_text_in_records_cannot_drive_the_terminal(store):
    store.put("app", app(1, user="\x1b[2Jann\n\x9b", application_submission_context={"queue": {"base64": "/w=="}}))
    for command in (("list", "apps"), ("get", APP), ("list", "recovered"), ("list", "apps", "--json")):
        shown = store.run(*command).stdout.decode()
        assert "ann" in shown and shown.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf" + json.dumps(app(1)).encode() + b"\r\n\r\n " + json.dumps(app(2)).encode() + b"\r\n",
        json.dumps([app(1), app(2)], indent=2).encode(),
    ],
)
def test_json_is_read_however_it_was_saved(store, text):
    store.run("put", "APPS", "-", stdin=text)
    assert store.ids("apps") == [APP, "application_1_0002"]


@pytest.mark.parametrize(
    "arguments, stdin, words",
    [
        (("put", "app", "--raw", "-"), b"not a record", "app"),
        (("put", "app", "--raw", "-"), b"\x1a\x03ann", "id"),
        (("put", "attempt", "--raw", "-"), b"", "id"),
        (("put", "app", "--raw", "-"), bytes(2**25 + 1), "limit of 32.0 MiB"),
        (("put", "app", "-"), b'{"id": "application_1_2"}\n{"user": "ann"}', "line 2"),
        (("put", "app", "-"), b'{"id": "application_1_2"}\n\n{"id": ', "line 3 is not JSON"),
        (("put", "app", "-"), b'{"id": "application_1_2", "usr": "ann"}', "usr"),
        (("put", "app", "-"), b'{"id": "appattempt_1_2_3"}', "appattempt_1_"),
        (("put", "app", "-"), '{"id": "application_1_2"}'.encode("utf-16"), "UTF-8"),
        (("put", "app", "-"), b" \n", "no record"),
        (("put", "app", "absent.json"), b"", "no such file"),
        (("get", "application_1"), b"", "application_1"),
        (("remove", "Application_1_0001"), b"", "Application_1_0001"),
    ],
    ids=range(13),
)
def test_bad_input_is_named_and_changes_nothing(store, arguments, stdin, words):
    before = [path.read_bytes() for path in sorted(store.data.iterdir())]
    assert words in store.error(*arguments, stdin=stdin)
    assert [path.read_bytes() for path in sorted(store.data.iterdir())] == before


@pytest.mark.parametrize(
    "arguments, words",
    [
        (("frobnicate",), "not a command"),
        (("list",), "needs KIND"),
        (("list", "bananas"), "not a kind"),
        (("get", APP, APP), "does not expect"),
        (("status", "--raw"), "does not take --raw"),
        (("status", "--server", "tcp://127.0.0.1:1"), "either --data"),
        (("serve", "--quota", "lots"), "--quota takes a size"),
        (("serve", "--lease", "0"), "--lease takes whole seconds"),
        (("credentials", "--role", "king", "--output", "x"), "reader, writer, admin or member"),
    ],
)
def test_wrong_usage_has_status_2(store, arguments, words):
    assert words in store.error(*arguments, status=2)


def test_all_that_completion_offers_for_a_list_can_be_listed(store):
    store.serve()
    kinds = store.run("--complete", "list", "", where=()).stdout.split()
    states = store.run("--complete", "list", "--state", "", where=()).stdout.split()
    assert b"apps" in kinds and b"live" in states
    for kind in kinds:
        store.run("list", kind.decode())
    store.run("list", "apps", "--state", b",".join(states).decode())


def test_help_leads_on_to_longer_commands(store):
    text = store.run("help", "cluster", where=()).stdout
    assert text == store.run("cluster", "--help").stdout and b"  cluster add " in text and b"quarantine" not in text


def test_a_wrong_address_or_directory_comes_with_the_next_step(store, tmp_path):
    store.serve()
    (tmp_path / "other").mkdir()
    other = Store(tmp_path / "other")
    for url, words in [
        (store.urls["tcp"], "in use. Stop what listens there"),
        ("tls+tcp://no..host:0", "Give one of this machine's names"),
        ("tcp://127.0.0.1:0/path", "must end with its port"),
        (f"ipc://{tmp_path}/no/socket", "Make that first"),
        ("ipc://" + "x" * 108, "1 to 107 bytes"),
    ]:
        assert words in other.error("serve", "--listen", url)
    for where, words in [
        (("--server", "tls+tcp://no..host:1", "--credentials", store.credentials("reader")), "Check its name"),
        (("--server", "tls+tcp://127.0.0.1:1"), "TLS needs credentials"),
        (("--data", store.data / "data.mdb"), "name that and not a file"),
    ]:
        assert words in store.error("status", where=where)


def test_more_records_than_fit_a_batch_are_all_stored(tmp_path):
    store = Store(tmp_path, RELEASE)
    store.put("app", *map(app, range(25_000)))
    assert len(store.run("list", "apps").stdout.splitlines()) == 25_001
    assert len(store.json("list", "recovered")) == 25_000


@pytest.mark.parametrize("size, words", [(None, "is missing"), (0, "is empty"), (9000, "cut short")])
def test_no_command_takes_a_missing_empty_or_cut_file_for_a_store(store, size, words):
    tables = store.data / "data.mdb"
    tables.unlink() if size is None else os.truncate(tables, size)
    for command in (("serve",), ("status",), ("list", "apps"), ("verify",), ("compact",), ("remove", APP)):
        assert words in store.error(*command)
    assert (tables.stat().st_size if tables.exists() else None) == size


def test_a_second_server_is_refused_and_the_first_serves_on(store):
    store.serve()
    assert "another server" in store.error("serve")
    assert store.status()["serving"]


def test_a_server_that_fails_to_start_changes_no_setting(store):
    assert "nonsense" in store.error("serve", "--quota", "2K", "--listen", "nonsense")
    assert store.status()["quota_bytes"] == 16 << 30


def test_the_command_writes_only_once_the_holder_has_lapsed(store):
    holder = store.serve("--lease", "3").connect()
    holder.claim("rm1 on host1")
    assert "held by rm1 on host1" in store.put("app", app(1), status=1).stderr.decode()
    wait_for(lambda: store.status()["holder"] == {"name": "rm1 on host1", "live": False}, "the lease to lapse")
    store.put("app", app(1))
    assert store.status()["holder"] is None


def test_revoked_credentials_stay_revoked(store):
    writer = store.credentials("writer")
    assert writer.stat().st_mode & 0o777 == 0o600
    assert "exists" in store.error("credentials", "--role", "admin", "--output", writer)
    assert store.serve().json("credentials") == [{"name": writer.name, "role": "writer"}]
    store.run("status", where=("--server", store.urls["tcp"], "--credentials", writer))
    store.run("credentials", "--revoke", writer.name)
    for _ in ("running", "restarted"):
        assert "revoked" in store.error("status", where=("--server", store.urls["tcp"], "--credentials", writer))
        store.kill()
        store.serve()


def test_compaction_shows_progress_and_sizes_and_leaves_plain_lmdb(store):
    noise = {"am_container_spec": {"tokens": base64.b64encode(os.urandom(50_000)).decode()}}
    store.put("app", *(app(number, application_submission_context=noise) for number in range(300)))
    store.run("remove", *store.ids("apps")[::2])
    terminal, stderr = pty.openpty()
    done = subprocess.run([store.program, "compact", "--data", store.data], stdout=subprocess.PIPE, stderr=stderr)
    assert re.fullmatch(rb"Compacted from \d\d\.\d MiB to [78]\.\d MiB.\n", done.stdout)
    assert b"copying   [###" in os.read(terminal, 4096)
    assert b"Entries: 150" in subprocess.check_output(["mdb_stat", "-n", "-s", "records", store.data / "data.mdb"])
    assert store.json("verify") == [{"verified": 150, "problems": 0}]


def test_a_data_directory_may_have_a_long_path(tmp_path):
    folder = tmp_path / ("long name " * 20)
    folder.mkdir()
    with Store(folder) as store:
        assert store.serve().status()["serving"]


def test_the_demo_shows_what_was_recovered():
    shown = subprocess.check_output([ROOT / "tools/setup/demo", RELEASE], text=True, stderr=subprocess.STDOUT)
    assert "Recovered  apps 2, attempts 1, reservations 1" in shown.split("kill -9")[1]
