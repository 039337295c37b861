"""Apps and attempts over REST, from records and from the scheduler. RestTest.java compares them with a real RM's."""

from random import Random

import model
import protocol_pb2 as rpc
import pytest
from cluster import TWO_QUEUES, Master, Node, app_text, configure, start_asking_master, submit
from harness import Store
from web import HTTP, Web

from records import apps_pb2, attempts_pb2

LIVE, FINISHED, KILLED = (model.app_id(1, number) for number in (3, 2, 1))


def app(number, context, **fields):
    context = {"application_id": {"cluster_timestamp": 1, "id": number}, **context}
    return model.put(
        model.app_id(1, number), apps_pb2.ApplicationStateData(application_submission_context=context, **fields)
    )


def attempt(number, index, **fields):
    name = {"application_id": {"cluster_timestamp": 1, "id": number}, "attemptId": index}
    master = {"id": {"app_attempt_id": name, "id": 7 << 40 | 1}, "nodeId": {"host": b"n1", "port": 45454}}
    record = attempts_pb2.ApplicationAttemptStateData(
        attemptId=name, master_container={**master, "node_http_address": b"n1:8042"}, **fields
    )
    return model.put(f"appattempt_1_{number:04}_{index:06}", record)


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    """Of a store that a client holds."""
    with Store(tmp_path_factory.mktemp("held")) as store:
        holder = store.serve(*HTTP).connect()
        holder.claim("rm1")
        spark = {"applicationType": b"SPARK", "applicationTags": [b"nightly", "größe".encode()]}
        reply = holder.write(
            app(
                1,
                {"queue": b"b", "application_name": b"bad \xff\0 name"},
                user=b"bob",
                start_time=100,
                finish_time=150,
                application_state="RMAPP_KILLED",
            ),
            app(
                2,
                {"queue": b"root.a.x", "application_name": b"etl", **spark},
                user=b"ann",
                start_time=200,
                launch_time=210,
                finish_time=900,
                application_state="RMAPP_FINISHED",
            ),
            attempt(
                2,
                1,
                app_attempt_state="RMATTEMPT_FAILED",
                am_container_exit_status=-102,
                memory_seconds=5,
                vcore_seconds=1,
            ),
            attempt(
                2,
                2,
                app_attempt_state="RMATTEMPT_FINISHED",
                final_application_status="APP_SUCCEEDED",
                final_tracking_url=b"history:19888/job",
                diagnostics=b"all done",
                start_time=500,
                finish_time=890,
                application_resource_usage_map=[{"key": b"memory-mb", "value": 70}, {"key": b"vcores", "value": 2}],
            ),
            app(3, {"queue": b"root.a.y"}, user=b"ann", start_time=300),
            attempt(3, 1, start_time=310),
        )
        assert reply.code == rpc.OK, reply.message
        yield Web(store)


def test_a_finished_app_comes_from_its_records(web):
    expected = {
        "name": "etl",
        "state": "FINISHED",
        "finalStatus": "SUCCEEDED",
        "progress": 100,
        "trackingUI": "History",
        "trackingUrl": "http://history:19888/job",
        "diagnostics": "all done",
        "applicationTags": "nightly,größe",
        "elapsedTime": 700,
        "amContainerLogs": "http://n1:8042/node/containerlogs/container_e07_1_0002_02_000001/ann",
        "masterNodeId": "n1:45454",
        "allocatedMB": -1,
        "memorySeconds": 75,
        "vcoreSeconds": 3,
        "numAMContainerPreempted": 1,
    }
    assert expected.items() <= web.rest(f"/apps/{FINISHED}")["app"].items()
    attempts = web.rest(f"/apps/{FINISHED}/appattempts")["appAttempts"]["appAttempt"]
    assert [(one["id"], one["appAttemptState"], one["finishedTime"]) for one in attempts] == [
        (1, "FAILED", 0),
        (2, "FINISHED", 890),
    ]
    assert web.rest(f"/apps/{KILLED}/appattempts") == {"appAttempts": {}}
    assert web.rest(f"/apps/{KILLED}")["app"]["name"] == "bad \ufffd\0 name"


def test_nothing_is_invented_for_a_live_app(web):
    info = web.rest(f"/apps/{LIVE}")["app"]
    assert (info["state"], info["finalStatus"], info["amHostHttpAddress"]) == ("ACCEPTED", "UNDEFINED", "n1:8042")
    assert not {"progress", "allocatedMB", "runningContainers", "memorySeconds", "clusterId"} & info.keys()
    assert "appAttemptState" not in web.rest(f"/apps/{LIVE}/appattempts")["appAttempts"]["appAttempt"][0]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", [LIVE, FINISHED, KILLED]),
        ("user=&queue=&limit=&states=&finalStatus", [LIVE, FINISHED, KILLED]),
        ("states=accepted,RUNNING", [LIVE]),
        ("states=killed&states=+Finished,,", [FINISHED, KILLED]),
        ("state=KILLED&states=accepted", [LIVE, KILLED]),
        ("finalStatus=KILLED&limit=1", [KILLED]),
        ("user=ann&limit=1", [LIVE]),
        ("user=Ann", []),
        ("name=etl", [FINISHED]),
        ("queue=a", [LIVE, FINISHED]),
        ("queue=root.b", [KILLED]),
        ("queue=x", [FINISHED]),
        ("applicationTypes=spark,tez", [FINISHED]),
        ("applicationTags=GR%C3%96%C3%9FE", [FINISHED]),
        ("startedTimeBegin=200&startedTimeEnd=300", [LIVE, FINISHED]),
        ("finishedTimeBegin=1&finishedTimeEnd=150", [KILLED]),
    ],
)
def test_filters(web, query, expected):
    assert web.app_ids(query) == expected


def test_an_empty_list_and_deselected_fields_are_left_out(web):
    assert web.rest("/apps?user=nobody") == {"apps": {}}
    assert "timeouts" in web.rest(f"/apps/{LIVE}")["app"]
    assert "timeouts" not in web.rest(f"/apps/{LIVE}?deSelects=TIMEOUTS")["app"]


@pytest.mark.parametrize(
    ("path", "status", "exception", "words"),
    [
        ("/apps/application_1_0099", 404, "NotFoundException", "app with id: application_1_0099 not found"),
        ("/apps/application_1_0099/state", 404, "NotFoundException", "not found"),
        ("/apps/application_1_x/appattempts", 400, "BadRequestException", "Invalid ApplicationId: application_1_x"),
        ("/apps/epoch", 400, "BadRequestException", "Invalid ApplicationId prefix: epoch"),
        ("/apps/%ff", 400, "BadRequestException", "\ufffd"),
        ("/apps?states=DONE", 400, "BadRequestException", "Invalid application-state DONE"),
        ("/apps?finalStatus=killed", 400, "IllegalArgumentException", "FinalApplicationStatus.killed"),
        ("/apps?limit=0", 400, "BadRequestException", "limit value must be greater"),
        ("/apps?limit=many", 400, "BadRequestException", "limit value must be a number!"),
        ("/apps?startedTimeBegin=2&startedTimeEnd=1", 400, "BadRequestException", "startedTimeEnd must be greater"),
        ("/apps?finishedTimeEnd=-1", 400, "BadRequestException", "finishTimeEnd must be greater than 0"),
        ("/apps?deSelects=name", 400, "BadRequestException", "Invalid deSelects string name"),
    ],
)
def test_errors(web, path, status, exception, words):
    refusal = web.refusal(path)
    assert refusal[:2] == (status, exception) and words in refusal[2]


def test_pages_give_every_app_once_from_the_highest_id_down(store):
    random, writer, web = Random(8), store.serve(*HTTP).connect(), Web(store)
    numbers = {(cluster, number) for cluster in (-5, 1, 2**62) for number in random.sample(range(-300, 2000), 400)}
    live = {key for key in numbers if random.random() < 0.5}
    for cluster in {cluster for cluster, _ in numbers}:
        changes = [
            model.put_app(*key, bytes(random.randrange(6000)), key in live) for key in numbers if key[0] == cluster
        ]
        assert writer.write(*changes, model.put_attempt(cluster, 5000, 1), model.put_token(1)).code == rpc.OK

    def key_of(name):
        return tuple(map(int, name.split("_")[1:]))

    assert list(map(key_of, web.app_ids())) == sorted(numbers, reverse=True)
    assert list(map(key_of, web.app_ids("states=accepted"))) == sorted(live, reverse=True)


def test_a_damaged_app_is_set_aside_and_the_rest_are_listed(store):
    filler = Random(1).randbytes(1000)
    store.serve().connect().write(model.put_app(1, 1), model.put_app(1, 2, filler, live=False), model.put_app(1, 3))
    store.stop()
    tables = store.data / "data.mdb"
    tables.write_bytes(tables.read_bytes().replace(filler[:50], bytes(50)))
    web = Web(store.serve(*HTTP))
    assert web.app_ids() == [LIVE, KILLED]
    assert web.metrics()["bobbin_records_set_aside"] == 1


def test_the_scheduler_adds_what_only_it_knows(store):
    connection, web = store.serve(*HTTP, *configure(store, TWO_QUEUES)).connect(), Web(store)
    node, name = Node("n1").register(connection), app_text(submit(connection, queue=b"a"))
    (waiting,) = web.rest(f"/apps/{name}/appattempts")["appAttempts"]["appAttempt"]
    assert (waiting["appAttemptState"], waiting["containerId"]) == ("SCHEDULED", "")

    master = Master(node.heartbeat(connection)[0].container.id.app_attempt_id).register(connection)
    master.allocate(connection, 1)
    node.heartbeat(connection)
    (info,) = web.rest("/apps?states=running")["apps"]["app"]
    expected = {"id": name, "allocatedMB": 2048, "runningContainers": 2, "queueUsagePercentage": 50}
    assert expected.items() <= info.items()
    assert info["clusterId"] == web.rest("/info")["clusterInfo"]["id"] == int(name.split("_")[1])


def test_what_the_scheduler_adds_counts_toward_a_page(store):
    connection = store.serve(*HTTP, *configure(store, TWO_QUEUES)).connect()
    for _ in range(60):
        start_asking_master(connection)
    assert len(connection.call(summaries={}).summaries) < 60
    assert [len(one["resourceRequests"]) for one in Web(store).rest("/apps")["apps"]["app"]] == [100] * 60
