"""The commands that reach the scheduler, its configuration, and who may hold the store."""

import json
import signal
import subprocess

import protocol_pb2 as rpc
import pytest
from cluster import TWO_QUEUES, Master, Node, app_text, attempt, configure, submit
from harness import BUILD, ROOT, app, wait_for

APP = "application_1_0001"


def in_queue(number, queue, **fields):
    context = {"queue": queue, "resource": {"memory": 1024, "virtual_cores": 1}}
    return app(number, application_submission_context=context, **fields)


def submitted(store, *options, command=("true",), **settings):
    """Options come before the command's words."""
    arguments = ["submit", "--json", "--data", store.data, *options, "--", *command]
    return json.loads(store.run(*arguments, where=(), **settings).stdout)


def context_of(store, app_id):
    return store.json("get", app_id, "--secrets")[0]["application_submission_context"]


def states(store):
    return [record.get("application_state", "live") for record in store.json("list", "apps")]


def rows(store, *arguments):
    return [line.split() for line in store.run(*arguments).stdout.decode().splitlines()]


def reload(store, words):
    seen = store.log().count(words)
    store.server.send_signal(signal.SIGHUP)
    wait_for(lambda: store.log().count(words) > seen, "the reload")


@pytest.mark.parametrize("served", [False, True])
def test_an_app_is_submitted_moved_reprioritised_and_killed(store, served):
    conf = configure(store, TWO_QUEUES)
    if served:
        store.serve(*conf)
        conf = ()
    flags = ("--queue", "a", "--name", "sort", "--user", "bo", "--memory", "2G", "--vcores", "2", "--priority", "3")
    report = submitted(store, *conf, *flags)
    assert [report[field] for field in ("state", "queue", "name", "user")] == ["ACCEPTED", "root.a", "sort", "bo"]
    context = context_of(store, name := report["id"])
    assert (context["resource"]["memory"], context["resource"]["virtual_cores"]) == ("2048", 2)

    assert store.json("move", name, "b", *conf)[0]["queue"] == "root.b"
    assert b"with priority -9" in store.run("reprioritise", name, "-9", *conf).stdout
    assert b"root.b with priority 7" in store.run("reprioritise", name, "7", *conf).stdout
    assert [row[:1] + row[3:6] for row in rows(store, "list", "reports", *conf)[1:]] == [[name, "bo", "root.b", "7"]]
    assert [(one["id"], one["apps"]) for one in store.json("list", "queues", *conf)] == [
        *(("root", "1"), ("root.a", "0"), ("root.b", "1"))
    ]
    for _ in ("once", "again"):
        assert store.json("kill", name, "--reason", "not wanted", *conf)[0]["state"] == "KILLED"
    assert "not wanted" in store.json("get", name)[0]["diagnostics"]
    assert "already ended" in store.error("move", name, "a", *conf)
    assert f"no {APP}" in store.error("kill", APP, *conf)


@pytest.mark.parametrize("words", [["printf", "%s|", "a b", "it's", "", "$HOME", "*"], ["printf '%s|' a b"]])
def test_a_command_reaches_its_shell_as_it_was_typed(store, words):
    line = " ".join(context_of(store, submitted(store, command=words)["id"])["am_container_spec"]["command"])
    expected = subprocess.check_output(words, shell=len(words) == 1)
    assert subprocess.check_output(line, shell=True) == expected


def test_a_file_gives_the_context_and_options_override_it(store):
    context = {
        "application_name": "filed",
        "applicationTags": ["nightly"],
        "resource": {"memory": 3072, "virtual_cores": 2},
        "am_container_spec": {"command": ["run"]},
    }
    text = b"\xef\xbb\xbf" + json.dumps(context, indent=1).replace("\n", "\r\n").encode() + b"\r\n\r\n"
    options = ("--file", "-", "--vcores", "3", "--id", "application_5_0001")
    for _ in ("once", "again"):
        assert submitted(store, *options, command=(), stdin=text)["name"] == "filed"
    stored = context_of(store, "application_5_0001")
    assert (stored["resource"]["memory"], stored["resource"]["virtual_cores"]) == ("3072", 3)
    assert (stored["applicationTags"], stored["am_container_spec"]) == (["nightly"], {"command": ["run"]})
    assert len(states(store)) == 1


@pytest.mark.parametrize(
    "arguments, stdin, status, words",
    [
        (("submit",), b"", 2, "needs a command"),
        (("submit", "true", "--memory", "2048"), b"", 2, "--memory takes a size"),
        (("submit", "true", "--vcores", "1.5"), b"", 2, "--vcores takes a whole number"),
        (("submit", "true", "--priority", "high"), b"", 2, "whole number"),
        (("submit", "true", "--memory", "1T"), b"", 1, "maximum"),
        (("submit", "true", "--id", "job_1_1"), b"", 1, "job_1_1"),
        (("submit", "--file", "-"), b'{"queue": "a",\n"usr": 1}', 1, "usr"),
        (("submit", "--file", "-"), b'{"queue": "a",\n"hunter2', 1, "line 2 is not JSON"),
        (("submit", "--file", "-"), b"[]", 1, "object"),
        (("kill", "appattempt_1_0001_000001"), b"", 1, "not an id like application_"),
        (("reprioritise", APP, "high"), b"", 2, "whole number"),
        (("list", "nodes", APP), b"", 2, "does not expect"),
        (("list", "apps", APP), b"", 2, "does not expect"),
    ],
    ids=range(13),
)
def test_bad_input_is_named_and_stores_no_app(store, arguments, stdin, status, words):
    message = store.error(*arguments, stdin=stdin, status=status)
    assert words in message and "hunter2" not in message and states(store) == []


def test_an_app_that_its_queue_refuses_has_status_1_and_stays_as_failed(store):
    assert 'was refused: queue "nope"' in store.error("submit", "--queue", "nope", "true")
    assert states(store) == ["RMAPP_FAILED"]


def test_nodes_and_containers_are_listed(store):
    connection = store.serve().connect()
    node, name = Node("n1").register(connection), app_text(submit(connection))
    (launch,) = node.heartbeat(connection)
    Master(launch.container.id.app_attempt_id).register(connection)
    node.heartbeat(connection)
    container = name.replace("application", "container") + "_01_000001"
    assert rows(store, "list", "nodes")[1][:9] == [
        "n1:1",
        "RUNNING",
        "/default-rack",
        "-",
        "1",
        "1024",
        "8192",
        "1",
        "8",
    ]
    assert rows(store, "list", "Containers", name)[1][:7] == [
        *(container, "RUNNING", "n1:1", "root.default", "1024", "1", "yes")
    ]
    assert rows(store, "list", "reports", name)[1][6:10] == ["0.0%", "1", "1024", "1"]
    listed = [store.json("list", kind)[0] for kind in ("nodes", "containers", "reports")]
    assert [(one["id"], one["state"]) for one in listed] == [(one, "RUNNING") for one in ("n1:1", container, name)]


def test_text_in_reports_cannot_drive_the_terminal(store):
    store.put("app", app(1, user="\x1b[2Jann\x9b", application_submission_context={"queue": {"base64": "/xs="}}))
    for command in (("list", "reports"), ("list", "reports", "--json"), ("takeover",), ("takeover", "--force")):
        result = store.run(*command, status=None)
        shown = (result.stdout + result.stderr).decode()
        assert APP in shown and shown.replace("\n", "").isprintable()


@pytest.mark.parametrize("served", [False, True])
def test_a_forgotten_configuration_loses_no_app(store, served):
    store.put("app", in_queue(1, "root.a"), in_queue(2, "root.default"), in_queue(3, "root.b"))
    if served:
        store.serve()
    for command in (("submit", "true"), ("kill", "application_1_0002"), ("takeover",)):
        message = store.error(*command)
        assert "would lose 2 app(s)" in message and "--conf" in message and APP in message
    assert "application_1_0003 would be FAILED" in (store.log() if served else message)
    assert states(store) == ["live"] * 3 and store.status()["holder"] is None
    assert bool(store.status()["alarms"]) == served

    store.run("remove", APP, "application_1_0003")
    submitted(store)
    assert store.status()["alarms"] == []


def test_a_forgotten_configuration_loses_no_history(store):
    store.put("app", *(in_queue(number, "root.a", application_state="finished") for number in range(1, 1003)))
    assert "would remove 2 finished app(s)" in store.error("submit", "true")
    submitted(store, *configure(store, {"yarn.resourcemanager.max-completed-applications": 5000}))
    assert len(states(store)) == 1003


def test_under_a_given_configuration_a_lost_app_stops_no_other(store):
    store.put("app", in_queue(1, "root.gone"), in_queue(2, "root.a"))
    submitted(store.serve(*configure(store, TWO_QUEUES)), "--queue", "a")
    assert f"{APP} is FAILED" in store.log() and states(store) == ["RMAPP_FAILED", "live", "live"]


def test_a_takeover_loses_apps_only_by_force_and_lists_them(store):
    store.put("app", in_queue(1, "root.gone"), in_queue(2, "root.a"))
    store.serve(*configure(store, TWO_QUEUES))
    assert "--force" in store.error("takeover") and states(store) == ["live"] * 2
    lost, total = store.json("takeover", "--force")
    assert (lost["id"], lost["outcome"], total) == (APP, "FAILED", {"lost": 1}) and "root.gone" in lost["reason"]
    assert rows(store, "takeover")[1][:2] == [APP, "FAILED"], "a repeat gets the same answer"
    assert states(store) == ["RMAPP_FAILED", "live"]


def test_a_running_server_says_that_a_commands_configuration_has_no_effect(store):
    assert b"--conf has no effect" in store.serve().run("list", "queues", *configure(store, TWO_QUEUES)).stderr


def test_after_a_client_has_held_the_store_only_a_takeover_schedules(store):
    holder = store.serve().connect()
    holder.claim("rm1")
    for command in (("submit", "true"), ("takeover",), ("takeover", "--force")):
        assert "held by rm1" in store.error(*command)
    assert holder.exchange(holder.numbered(release={})).code == rpc.OK
    store.put("app", in_queue(1, "root.default"))
    assert [report["id"] for report in store.json("list", "reports")] == [APP]
    store.kill()
    assert "bobbin takeover" in store.error("submit", "true")
    assert "bobbin takeover" in store.serve().error("kill", APP)
    assert store.json("takeover") == [{"lost": 0}] and store.status()["scheduling"]
    store.kill()
    assert store.json("kill", APP)[0]["state"] == "KILLED"


def test_a_takeover_fences_a_lapsed_holder(store):
    holder = store.serve("--lease", "1").connect()
    holder.claim("rm1")
    wait_for(lambda: not store.status()["holder"]["live"], "the lease to lapse")
    assert "last held by rm1" in store.error("submit", "true")
    store.run("takeover")
    assert holder.write().code == rpc.FENCED


def test_the_scheduler_keeps_others_from_writing_only_while_it_has_nodes(store):
    connection = store.serve().connect()
    first, second = (submitted(store)["id"] for _ in range(2))
    store.run("remove", first)
    assert [report["id"] for report in store.json("list", "reports")] == [second]
    node = Node("n1").register(connection)
    assert store.status()["holder"] == {"name": "bobbin's scheduler", "live": True}
    assert "held by bobbin's scheduler" in store.error("remove", second)
    assert [report["id"] for report in store.json("list", "reports")] == [second]
    assert attempt(connection, unregister_node=node.id).code == rpc.OK
    store.run("remove", second)


def test_a_claim_fences_the_scheduler(store):
    connection, rival = store.serve().connect(), store.connect()
    node = Node("n1").register(connection)
    name = app_text(submit(connection))
    rival.claim("rm1")
    before = rival.load()
    for call in ({"heartbeat": node.next_heartbeat()}, {"new_app": {}}):
        assert attempt(connection, **call).code == rpc.HELD
    assert rival.load() == before and name in before and store.json("list", "nodes") == []


def test_each_call_needs_its_role(store):
    store.serve()
    reader, writer, admin = (
        ("--server", store.urls["tcp"], "--credentials", store.credentials(role))
        for role in ("reader", "writer", "admin")
    )
    for command in (("submit", "true"), ("kill", APP), ("move", APP, "a"), ("reprioritise", APP, "1")):
        assert "needs the role writer" in store.error(*command, where=reader)
    assert "needs the role admin" in store.error("takeover", where=writer)
    for kind in ("reports", "nodes", "queues", "containers"):
        store.run("list", kind, where=reader)
    assert store.status()["holder"] is None
    store.run("takeover", where=admin)
    store.run("submit", "true", where=writer)


def test_timers_run_while_nobody_calls(store):
    name = submitted(store.serve(), "--lifetime", "1")["id"]
    wait_for(lambda: store.json("get", name)[0].get("application_state") == "RMAPP_KILLED", "its lifetime to end")


@pytest.mark.parametrize("scheduling", [False, True])
def test_sighup_takes_a_good_configuration_and_keeps_the_old_one_over_a_bad_one(store, scheduling):
    store.serve(*configure(store, TWO_QUEUES))
    if scheduling:
        submitted(store, "--queue", "a")
    assert store.ids("queues") == ["root", "root.a", "root.b"]
    configure(store, {**TWO_QUEUES, "root.b.capacity": "half"})
    reload(store, "capacity-scheduler.xml:4: yarn.scheduler.capacity.root.b.capacity")
    (alarm,) = store.status()["alarms"]
    assert "capacity-scheduler.xml:4" in alarm and store.ids("queues") == ["root", "root.a", "root.b"]

    configure(store, {"root.queues": "b", "root.b.capacity": 100})
    reload(store, "root.a")
    configure(store, {**TWO_QUEUES, "root.queues": "a,b,c", "root.b.capacity": 25, "root.c.capacity": 25})
    reload(store, "read 4 queue(s)")
    assert store.status()["alarms"] == [] and store.ids("queues")[-1] == "root.c"
    assert submitted(store, "--queue", "c")["queue"] == "root.c"


def test_sighup_keeps_a_queue_that_has_apps_before_the_scheduler_has_begun(store):
    conf = configure(store, TWO_QUEUES)
    app = submitted(store, *conf, "--queue", "a")["id"]
    store.serve(*conf)
    configure(store, {"root.queues": "b", "root.b.capacity": 100, "root.a.state": "STOPPED"})
    reload(store, f"the queue root.a still has {app}")
    submitted(store, "--queue", "b")
    assert store.json("list", "reports", app)[0]["state"] == "ACCEPTED"


def test_sighup_without_a_configuration_does_no_harm(store):
    reload(store.serve(), "without --conf")
    assert store.status()["serving"]


def test_a_bad_configuration_stops_the_start(store):
    assert "capacity-scheduler.xml:2" in store.error("serve", *configure(store, {"root.queues": "a"}))
    assert "absent" in store.error("serve", "--conf", store.folder / "absent")


def test_settings_that_are_not_implemented_are_logged_and_shown(store):
    key = "yarn.federation.enabled"
    status = store.serve(*configure(store, {key: "true"})).status()
    assert key in store.log() and key in status["unimplemented"][0] and key.encode() in store.run("status").stdout
    assert status["configuration"] == str(store.folder / "conf")


def test_the_example_acts_as_a_node_and_a_master(store):
    program, libraries = store.folder / "cluster", [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lbobbin"]
    subprocess.run(["cc", ROOT / "examples/cluster.c", f"-I{ROOT}/include", *libraries, "-o", program], check=True)
    shown = subprocess.check_output([program, store.serve(*configure(store, {})).data], text=True, timeout=60)
    assert [line.split()[0] for line in shown.splitlines()] == ["submitted", "launched", "ran", "ran", "ran"]
    assert store.json("list", "reports")[0]["final_application_status"] == "APP_SUCCEEDED"


def test_the_log_names_a_reservation_that_is_given_up_and_the_rest_are_stored_by_path(store):
    def reservation(number):
        times = {"start_time": 0, "end_time": 1 << 42}
        held = [{**times, "resource": {"memory": 3072, "virtual_cores": 3}}]
        return {"id": f"reservation_1_{number}", "plan": "a", "user": "ann", **times, "allocation_requests": held}

    store.put("reservation", reservation(1), reservation(2))
    plan = {"root.a.reservable": "true", "yarn.resourcemanager.reservation-system.enable": "true"}
    store.serve(*configure(store, {**TWO_QUEUES, **plan, "yarn.nm.liveness-monitor.expiry-interval-ms": 1000}))
    connection = store.connect()
    node = Node("n1").register(connection)
    warning = "reservation_1_0002 was given up when root.a had shrunk to 4G, 4 vcores"
    wait_for(lambda: node.heartbeat(connection) == [] and warning in store.log(), "the replanner")
    node.heartbeat(connection)
    assert [(row["id"], row["plan"]) for row in store.json("list", "reservations")] == [
        ("reservation_1_0001", "root.a")
    ]
