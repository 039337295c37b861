"""Preemption by a real server, and `bobbin preemption`."""

import csv
import io

import pytest
from cluster import PREEMPTING, PREEMPTION, TWO_QUEUES, Master, Node, app_text, ask, configure, submission
from harness import wait_for

PATIENT = {**PREEMPTING, f"{PREEMPTION}max_wait_before_kill": 600_000}


def start_master(connection, queue, wanted, user=b"ann"):
    app = ask(connection, new_app={}).app_id
    ask(connection, submit={**submission(app, queue=queue, unmanaged_am=True), "user": user})
    master = Master({"application_id": app, "attemptId": 1}).register(connection)
    master.allocate(connection, wanted)
    return master


def contend(store, settings, user=b"ann"):
    """Queue a fills a node of 4 GiB, and then b wants half."""
    connection = store.serve(*configure(store, settings)).connect()
    node = Node("n1", gigabytes=4).register(connection)
    borrower = start_master(connection, b"a", 4, user)
    for _ in range(4):
        node.heartbeat(connection)
    for container in borrower.allocate(connection, 0):
        node.start(container)
    node.heartbeat(connection)
    return connection, node, borrower, start_master(connection, b"b", 2)


def await_victims(store):
    wait_for(lambda: b"CONTAINER" in store.run("preemption", status=None).stdout, "a round with victims")


def test_a_queue_gets_its_guarantee_back_and_the_loss_is_stored(store):
    connection, node, borrower, claimant = contend(store, PREEMPTING)
    wait_for(lambda: node.heartbeat(connection) or len(node.running) == 2, "the kills")
    ends = ask(connection, allocate=borrower.next_allocate(0)).master.completed
    assert [(end.exit_status, b"for the queue root.b" in end.diagnostics) for end in ends] == [(-102, True)] * 2
    for _ in range(2):
        node.heartbeat(connection)
    assert len(ask(connection, allocate=claimant.next_allocate(0)).master.allocated) == 2

    ask(connection, finish_master={"attempt": borrower.id, "status": "APP_SUCCEEDED"})
    store.kill()
    first = store.json("list", "attempts")[0]
    assert int(first["preempted_memory_seconds"]) >= 2 * 1024 * PREEMPTING[f"{PREEMPTION}max_wait_before_kill"] // 1000


def test_the_table_json_and_csv_say_who_gives_way_to_whom(store):
    app = app_text(contend(store, PATIENT)[2].id["application_id"])
    await_victims(store)
    heading, queues, apps, containers = store.run("preemption").stdout.decode().split("\n\n")
    assert heading.startswith("The round at 20") and heading.endswith("could pick up to 4096. Amounts are in MB.")
    assert queues.splitlines()[2].split() == "root.a - 2048 4096 4096 0 0 2048 2048 2048 2048".split()
    assert apps.splitlines()[1].split()[:5] == [app, "root.a", "-", "ann", "4096"]
    assert [line.split()[6::2] for line in containers.splitlines()[1:]] == [["WARNED", "GUARANTEE", "-"]] * 2

    rows = store.json("preemption")
    assert [row["subject"] for row in rows] == ["QUEUE"] * 3 + ["APP"] + ["CONTAINER"] * 2
    assert (rows[2]["id"], rows[2]["pending"]["memory"], rows[3]["id"]) == ("root.b", "2048", app)
    assert (rows[4]["fate"], rows[4]["for_queue"]) == ("WARNED", "root.b")
    assert rows[4]["time"] < int(rows[4]["kill_time"]) <= rows[4]["time"] + 600_000

    lines = list(csv.DictReader(io.StringIO(store.run("preemption", "--csv").stdout.decode())))
    assert [line["container"] or line["app"] or line["queue"] for line in lines] == [row["id"] for row in rows]
    assert (lines[1]["ideal_mb"], lines[1]["used_vcores"], lines[1]["user"]) == ("2048", "4", "")


def test_the_table_has_vcores_where_they_count_and_says_when_it_only_observes(store):
    calculator = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
    contend(store, {**PREEMPTING, "resource-calculator": calculator, f"{PREEMPTION}observe_only": "true"})
    await_victims(store)
    table = store.run("preemption").stdout.decode()
    assert "4096/4, and only observed. Amounts are in MB/vcores" in table and table.count("OBSERVED") == 2


@pytest.mark.parametrize(
    ("user", "cell"),
    [(b'=HYPERLINK("x","y")', '\'=HYPERLINK("x","y")'), (b"-2+3", "'-2+3"), ("zoë;@x".encode(), "zoë;@x")],
)
def test_a_users_name_stays_text(store, user, cell):
    contend(store, PATIENT, user)
    await_victims(store)
    assert cell.lstrip("'") in store.run("preemption").stdout.decode()
    assert list(csv.DictReader(io.StringIO(store.run("preemption", "--csv").stdout.decode())))[-1]["user"] == cell
    assert store.json("preemption")[-1]["user"] == user.decode()


def test_it_says_why_there_is_no_round(store):
    assert "no server is running" in store.error("preemption")
    assert "not both" in store.error("preemption", "--json", "--csv", status=2)
    store.serve(*configure(store, TWO_QUEUES))
    assert "preemption is off" in store.error("preemption") and "monitor.enable" in store.error("preemption", "--csv")
    store.stop()
    store.serve(*configure(store, PREEMPTING))
    assert "no round of preemption has run yet" in store.error("preemption")
