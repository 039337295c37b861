"""Who takes the space, and choosing what to list."""

import base64
import os

import pytest
from harness import app

DAY = 86_400_000
NEW_YEAR = 1_704_067_200_000  # 2024


def job(number, user, queue, day, noise=0, **fields):
    launch = {"tokens": base64.b64encode(os.urandom(noise)).decode()}
    context = {"queue": queue, "am_container_spec": launch}
    return app(number, user=user, submit_time=NEW_YEAR + day * DAY, application_submission_context=context, **fields)


def token(number, owner):
    identifier = {"owner": owner, "sequenceNumber": number, "issueDate": NEW_YEAR}
    return {"token_identifier": identifier, "renewDate": NEW_YEAR + number * DAY}


@pytest.fixture
def filled(store):
    store.put(
        "app",
        job(1, "ann", "root.etl.daily", 0, application_state="failed", finish_time=NEW_YEAR + DAY),
        job(2, "bo", "daily", 2, noise=30_000),
        job(3, "ann", "root.etlx", 4, noise=9_000, application_state="killed", finish_time=NEW_YEAR + 5 * DAY),
        job(4, "\x1b[2J", "root.web", 6),
    )
    store.put("attempt", {"id": "appattempt_1_0001_000001"}, {"id": "appattempt_1_0002_000001"})
    store.put("token", token(1, "ann"), token(9, "cy"))
    store.put("reservation", {"id": "reservation_1_1", "plan": "root.web", "user": "bo", "end_time": NEW_YEAR})
    return store


def numbers(store, kind, line):
    return [int(row["id"].split("_")[-1 if kind == "tokens" else 2]) for row in store.json("list", kind, *line.split())]


def test_list_filters_by_state_user_queue_and_time(filled):
    for kind, line, expected in [
        ("apps", "--state LIVE", [2, 4]),
        ("apps", "--state Failed,killed,", [1, 3]),
        ("apps", "--user ann --state killed", [3]),
        ("apps", "--queue etl", [1]),
        ("apps", "--queue daily", [1, 2]),
        ("apps", "--queue root.etl.daily", [1, 2]),
        ("apps", "--queue root", [1, 3, 4]),
        ("apps", "--from 2024-01-03T12:00Z --by 2024-01-06T00:00Z", [2, 3]),
        ("apps", "--from -1h", [2, 4]),
        ("apps", "--by 2024-01-02T00:00Z", [1]),
        ("attempts", "--user bo", [2]),
        ("attempts", "--queue etl --state live", [1]),
        ("tokens", "--user cy", [9]),
        ("tokens", "--from 2024-01-05T00:00Z", [9]),
        ("reservations", "--queue web --user bo", [1]),
        ("reservations", "--from now", []),
        ("recovered", "--user bo", [2]),
        ("reports", "--queue web", [4]),
    ]:
        assert numbers(filled, kind, line) == expected, (kind, line)
    assert len(filled.run("list", "apps", "--user", "ann").stdout.splitlines()) == 3


def test_a_filter_that_could_never_match_is_refused(store):
    for line, words in [
        ("apps --state running", 'are LIVE FINISHED FAILED KILLED and not "running"'),
        ("tokens --queue a", "tokens have no queue"),
        ("nodes --from now", "nodes have no time"),
        ("epoch --user ann", "no user"),
        ("apps --from 2024-02-30", "no day 30"),
        ("apps --from 2024-02-02 --by 2024-02-01", "earlier than --from"),
    ]:
        assert words in store.error("list", *line.split(), status=2)


def test_usage_charges_each_record_once_and_tells_a_reader_the_same(filled):
    rows = filled.serve().json("usage")
    users, queues, largest = ({r["id"]: r for r in rows if r["row"] == row} for row in ("user", "queue", "record"))
    sizes = {name: len(filled.run("get", name, "--raw").stdout) for name in largest}
    assert len(sizes) == 9 and sizes == {name: row["bytes"] for name, row in largest.items()}
    assert list(largest)[:2] == ["application_1_0002", "application_1_0003"] and list(users)[:2] == ["bo", "ann"]
    assert sum(sizes.values()) == sum(r["bytes"] for r in users.values()) == sum(r["bytes"] for r in queues.values())
    assert queues["daily"]["bytes"] == sizes["application_1_0002"] + sizes["appattempt_1_0002_000001"]
    counts = {name: [r[key] for key in ("apps", "live_apps", "tokens", "reservations")] for name, r in users.items()}
    assert counts == {"ann": [2, 0, 1, 0], "bo": [1, 1, 0, 1], "cy": [0, 0, 1, 0], "\x1b[2J": [1, 1, 0, 0]}

    reader = ("--server", filled.urls["tcp"], "--credentials", filled.credentials("reader"))
    assert filled.json("usage", where=reader) == rows
    assert filled.run("usage").stdout.decode().replace("\n", "").isprintable()


def test_usage_foretells_what_compaction_frees(store):
    store.put("app", *(job(number, "ann", "a", 0, noise=number * 37 % 6000) for number in range(1, 3001)))
    store.run("remove", *(f"application_1_{number:04}" for number in range(1, 3001) if number % 3))
    foretold = store.json("usage")[0]
    (result,) = store.json("compact")
    left = foretold["file_bytes"] - foretold["compaction_frees_bytes"]
    assert left == pytest.approx(result["bytes_after"], rel=0.1)


def test_usage_promises_nothing_of_a_running_store_that_was_just_compacted(store):
    store.serve().run("compact")
    assert store.json("usage")[0]["compaction_frees_bytes"] < 1 << 20


def test_usage_warns_of_what_it_leaves_out(filled):
    assert filled.error("usage", status=0) == ""
    filled.run("quarantine", "appattempt_1_0002_000001")
    assert "1 record(s) are set aside" in filled.error("usage", status=0)
