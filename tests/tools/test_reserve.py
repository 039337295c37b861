"""`bobbin reserve`, and apps that run in what it reserved."""

import json
import re
import shlex
import time

import pytest
from cluster import WITH_PLAN, Node, ask, configure, reservation

NOON, HOUR = 4_102_488_000_000, 3_600_000  # On 2100-01-01.
ABSENT = "reservation_1_0001"
WITH_GPUS = {
    **WITH_PLAN,
    "yarn.resource-types": "yarn.io/gpu",
    "resource-calculator": "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
}


def serve(store):
    """The plan of queue b gets 32G, 32 vcores and 4 GPUs."""
    gpus = [{"key": b"yarn.io/gpu", "value": 8}]
    Node("n1", 64, gpus).register(store.serve(*configure(store, WITH_GPUS)).connect())
    return store


def reserve(store, line, **settings):
    return store.json("reserve", "--queue", "b", *shlex.split(line), **settings)[0]


def held(made):
    """Hours after noon, and gigabytes."""
    return [
        (
            (int(one["start_time"]) - NOON) / HOUR,
            (int(one["end_time"]) - NOON) / HOUR,
            int(one["resource"]["memory"]) / 1024,
        )
        for one in made["allocation_requests"]
    ]


def listed(store, line="", **settings):
    return [one["id"] for one in store.json("reserve", "list", *shlex.split(line), **settings)]


def test_a_reservation_is_made_shown_updated_and_deleted(store):
    line = "--containers 3 --size ' 8 gib ' --for 1h30m --from '2100-01-01 13:00' --user bo --name nightly"
    made = reserve(serve(store), line, env={"TZ": "CET-1"})
    assert (made["queue"], made["user"], held(made)) == ("root.b", "bo", [(0, 1.5, 24)])
    name, times = made["id"], ["2100-01-01T12:00:00Z", "2100-01-01T13:30:00Z"]
    (row,) = store.run("reserve", "list").stdout.decode().splitlines()[1:]
    assert row.split() == [name, "root.b", "bo", *times, "-", "24576", "3", "nightly"]
    shown = store.run("reserve", "show", name).stdout.decode()
    assert all(part in shown for part in (name, *times, "24G", "nightly", "containers=3,gang=3,for=1h30m,size=8G"))

    assert store.json("reserve", "update", name) == [made], "nothing was to change"
    (changed,) = store.json("reserve", "update", name, "--containers", "6", "--gang", "3", "--by", "2100-01-01T15:00Z")
    assert (changed["user"], changed["reservation_definition"]["reservation_name"]) == ("bo", "nightly")
    assert held(changed) == [(0, 3, 24)] and store.ids("reservations") == [name]

    assert f"no {ABSENT}" in store.error("reserve", "delete", name, ABSENT) and listed(store) == [name]
    store.run("reserve", "delete", name)
    assert listed(store) == store.ids("reservations") == []
    assert f"no {name}" in store.error("reserve", "update", name, "--containers", "1")


def test_an_update_does_not_move_what_is_still_to_come_into_the_past(store):
    connection, now = serve(store).connect(), int(time.time() * 1000)
    window = {"arrival": now - HOUR * 3 // 2, "deadline": now + 3 * HOUR}
    first, second, third = (reservation(connection, containers=32, **window) for _ in range(3))
    for made in first, second, third:
        made["definition"]["reservation_requests"]["reservation_resources"][0]["concurrency"] = 32
        ask(connection, submit_reservation=made)
    ask(connection, delete_reservation=first["id"])
    (changed,) = store.json("reserve", "update", listed(store)[0], "--name", "later")
    assert int(changed["allocation_requests"][0]["start_time"]) > now


def test_containers_are_held_together_unless_a_gang_is_given(store):
    line = "--for 1h --from 2100-01-01T12:00Z --by 2100-01-02T12:00Z --containers 2"
    made = reserve(serve(store), line)
    assert held(made) == [(0, 1, 2)]
    assert held(store.json("reserve", "update", made["id"], "--containers", "4")[0]) == [(0, 1, 4)]
    assert held(store.json("reserve", "update", made["id"], "--gang", "1")[0]) == [(0, 4, 1)]
    assert held(store.json("reserve", "update", made["id"], "--containers", "3")[0]) == [(0, 3, 1)]


def test_relative_times_count_from_now(store):
    asked = reserve(serve(store), "submit --for 30m --from +2h --by 1d")["reservation_definition"]
    assert int(asked["arrival"]) / 1000 - time.time() == pytest.approx(7200, abs=60)
    assert int(asked["deadline"]) - int(asked["arrival"]) == 22 * HOUR
    assert int(reserve(store, "--for 30m")["start_time"]) / 1000 == pytest.approx(time.time(), abs=60)


def test_each_interpreter_gangs_and_recurrence_reach_the_plan(store):
    stages = "--from 2100-01-01T12:00Z --size 2G --for 1h --stage 'Containers = 4, GANG=2,' --stage size=1G,for=2h"
    in_turn = [(0, 1, 8), (1, 3, 1)]
    expected = {"all": [(0, 2, 5)], "any": [(0, 2, 4)], "ORDER": in_turn, "r_order_no_gap": in_turn}
    serve(store)
    for interpreter, intervals in expected.items():
        made = reserve(store, f"{stages} --interpreter {interpreter}")
        assert made["contains_gangs"] and held(made) == intervals
        store.run("reserve", "delete", made["id"])
    name = reserve(store, "--for 1h --from 2100-01-01T12:00Z --every 1d")["id"]
    assert listed(store, "--from 2100-03-01T12:30Z --by 13:00Z") == [name]
    assert listed(store, "--from 2100-03-01T13:00Z --by 11:00Z") == listed(store, "--user nobody") == []
    store.run("reserve", "update", name, "--once")
    assert listed(store, "--from 2100-01-02") == listed(store, "--queue a") == []


def test_a_refusal_names_the_limit_and_offers_a_window_that_can_be_pasted_back(store):
    reserve(serve(store), "--containers 4 --size 8G --for 2h --from 2100-01-01T12:00Z --user bo")
    asked = ("reserve", "--queue", "b", "--for", "1h", "--from", "2100-01-01T11:30Z")
    result = store.run(*asked, "--json", status=1)
    assert json.loads(result.stdout)["refusal"] == {
        "limit": "LIMIT_CAPACITY",
        "time": str(NOON),
        "offered_arrival": str(NOON + 2 * HOUR),
        "offered_deadline": str(NOON + 3 * HOUR),
    }
    message = result.stderr.decode()
    assert "capacity" in message and "2100-01-01T12:00:00Z" in message and len(listed(store)) == 1
    assert held(store.json(*asked, *re.findall("--from .*", message)[0].split())[0]) == [(2, 3, 1)]


def test_bad_input_is_named_and_reserves_nothing(store):
    serve(store)
    for line, status, words in [
        ("", 2, "such as --for 30m"),
        ("--for 30", 2, '--for "30": each number needs one of the units'),
        ("--for 0s", 2, "longer than nothing"),
        ("--for 1h --size 8", 2, "without a unit is bytes"),
        ("--for 1h --by 2100-02-30", 2, '--by "2100-02-30": month 2 of 2100 has no day 30'),
        ("--for 1h --from -1h", 2, "has passed"),
        ("--for 1h --interpreter some", 2, "all, any, order or order-no-gap"),
        ("--stage for=1h --stage containers=2", 2, "stage 2 needs a length"),
        ("--stage 10", 2, "a stage looks like"),
        ("--stage for=1h,gang=x", 2, "stage 1: --gang takes a whole number"),
        ("--for 1h --resource gpu", 2, "like yarn.io/gpu=2"),
        ("--for 1h --resource memory=2G", 2, "give size and vcores"),
        ("--for 1h list", 2, "must come first"),
        ("--for 1h --resource tpu=1", 1, 'no resource type "tpu"'),
        ("--for 1h --containers 3 --gang 2", 1, "gangs of 2"),
        ("--for 1h --every 7h", 1, "does not divide"),
        ("--for 1h --id application_1_0001", 1, "not an id like reservation_"),
    ]:
        assert words in store.error("reserve", "--queue", "b", *shlex.split(line), status=status)
    assert "--queue" in store.error("reserve", "--for", "1h", status=2)
    assert "reservable" in store.error("reserve", "--for", "1h", "--queue", "a")
    assert store.ids("reservations") == []


def test_a_reader_lists_and_so_does_a_command_without_a_server_or_a_configuration(store):
    name = reserve(serve(store), "--for 1h --name '\x1b[2Jx'")["id"]
    reader = ("--server", store.urls["tcp"], "--credentials", store.credentials("reader"))
    assert listed(store, where=reader) == [name]
    for command in (("--queue", "b", "--for", "1h"), ("update", name, "--once"), ("delete", name)):
        assert "needs the role writer" in store.error("reserve", *command, where=reader)
    store.stop()
    for command in (("list", "--queue", "b"), ("show", name)):
        shown = store.run("reserve", *command).stdout.decode()
        assert name in shown and shown.replace("\n", "").isprintable()
    store.run("reserve", "delete", name)
    assert store.ids("reservations") == []


def test_d22_priority_and_custom_types_survive_sigkill(store):
    line = "--for 1h --from 2100-01-01T12:00Z --resource yarn.io/gpu=1"
    made = reserve(serve(store), f"{line} --containers 4 --priority -7")
    store.kill()
    assert serve(store).json("reserve", "list") == [made]
    assert made["reservation_definition"]["priority"] == {"priority": -7}
    assert "4 yarn.io/gpu" in store.run("reserve", "show", made["id"]).stdout.decode()
    assert "--from 2100-01-01T13:00:00Z" in store.error("reserve", "--queue", "b", *line.split()), "no GPU is left"


def test_an_app_runs_in_the_queue_of_its_reservation(store):
    name = reserve(serve(store), "--for 1h")["id"]
    (report,) = store.json("submit", "--reservation", name, "true")
    assert report["state"] == "ACCEPTED"
    assert store.json("get", report["id"])[0]["application_submission_context"]["reservation_id"] == name
    assert ABSENT in store.error("submit", "--reservation", ABSENT, "true")
    assert "belongs to the queue root.b" in store.error("submit", "--reservation", name, "--queue", "a", "true")
    later = reserve(store, "--for 1h --from +2h")["id"]
    assert later in store.error("submit", "--reservation", later, "true")
