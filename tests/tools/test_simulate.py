"""`bobbin simulate`. With one node, everyone beats on the second: the node first, then the masters."""

import json
import random

import pytest
from cluster import PREEMPTING, PREEMPTION, configure
from harness import Store

LABELS = {
    "yarn.node-labels.enabled": "true",
    "root.queues": "default",
    "root.default.capacity": 100,
    "root.accessible-node-labels.gpu.capacity": 100,
    "root.default.accessible-node-labels.gpu.capacity": 100,
}


def task(duration_ms=1000, count=1, **fields):
    named = {f"container.{name.replace('_', '-')}": value for name, value in fields.items()}
    return {"container.duration.ms": duration_ms, "count": count, **named}


def job(*tasks, start_ms=0, queue=None, **fields):
    named = {f"job.{name.replace('_', '.')}": value for name, value in fields.items()}
    return {"job.start.ms": start_ms, "job.queue.name": queue, "job.tasks": list(tasks or [task()]), **named}


def text_of(*objects):
    return "\n".join(json.dumps(each, indent=1) for each in objects).encode()


class Simulator(Store):
    """It has a folder for files, but no store."""

    def __init__(self, folder):
        super().__init__(folder, journal=None)

    def conf(self, settings):
        return configure(self, settings)

    def topology(self, *racks):
        (self.folder / "nodes.json").write_bytes(text_of(*racks))
        return "--topology", self.folder / "nodes.json"

    def runner(self, **settings):
        rows = (f"<property><name>yarn.sls.{key}</name><value>{settings[key]}</value></property>" for key in settings)
        (self.folder / "conf/sls-runner.xml").write_text(f"<configuration>{''.join(rows)}</configuration>")

    def simulate(self, trace, *options, **how):
        trace = trace if isinstance(trace, bytes) else text_of(*trace)
        return self.run("simulate", "-", *options, stdin=trace, where=(), **how)

    def results(self, trace, *options):
        """By the id of a queue or job, and the cluster's under None."""
        rows = map(json.loads, self.simulate(trace, "--json", *options).stdout.splitlines())
        return {row.get("id"): row for row in rows}

    def refusal(self, trace, *options, status=1):
        return self.simulate(trace, *options, status=status).stderr.decode()


@pytest.fixture
def simulator(tmp_path):
    return Simulator(tmp_path)


def test_maps_run_and_then_reduces(simulator):
    trace = [{"num.nodes": 1}, job(task(2000, type="reduce", memory_mb=2048), task(5000, count=2), id="one")]
    results = simulator.results(trace)
    # The maps are asked for at 1 s and placed at 2 s and 3 s, the reduce is asked for at 8 s and placed at 9 s.
    assert (results["one"]["launch_ms"], results["one"]["end_ms"], results[None]["end_ms"]) == (1000, 11000, 12000)
    queue = results["root.default"]
    assert queue["task_wait"] == {"count": 3, "mean_ms": 1333, "median_ms": 1000, "p95_ms": 2000, "max_ms": 2000}
    used = 11 * 1024 + 2 * 5 * 1024 + 2 * 2048
    assert queue["use"]["memory-mb"] == {"resource_seconds": used, "mean": pytest.approx(used / 12), "peak": 3072}
    assert results["root"] == {**queue, "id": "root"}

    table = [line.split() for line in simulator.simulate(trace).stdout.decode().splitlines()]
    assert "1 of 1 job(s) finished in 12.0 s, on 1 node(s) with 10.0 GiB and 10 vcores in all.".split() in table
    assert "root.default 1 1 2.1 GiB 20.8% 3.0 GiB 1.9 3".split() in table
    assert "root.default task 3 1.3 s 1.0 s 2.0 s 2.0 s".split() in table


def test_the_percentiles_are_of_every_wait(simulator):
    waits = simulator.results([job(task(count=100))], "--nodes", "1")["root"]["task_wait"]
    assert waits == {"count": 100, "mean_ms": 50500, "median_ms": 50000, "p95_ms": 95000, "max_ms": 100000}


def test_busy_queues_get_their_shares(simulator):
    queues = {"root.queues": "a,b", "root.a.capacity": 25, "root.b.capacity": 75, "queue-mappings": "u:ann:a,u:bob:b"}
    trace = [job(task(60000, count=100), user="ann"), job(task(60000, count=300), user="bob")]
    results = simulator.results(trace, "--nodes", "4", *simulator.conf(queues))
    peaks = [results[queue]["use"]["vcores"]["peak"] for queue in ("root", "root.a", "root.b")]
    assert peaks[0] == 40 and 10 <= peaks[1] <= 11 and 30 <= peaks[2] <= 31


def test_a_plan_without_reservations_changes_nothing(simulator):
    queues = {"root.queues": "a,b", "root.a.capacity": 25, "root.b.capacity": 75}
    plan = {"root.a.reservable": "true", "yarn.resourcemanager.reservation-system.enable": "true"}
    trace = [job(task(9000, count=30), queue=queue, start_ms=500 * n) for n, queue in enumerate("aabab")]
    plain = simulator.results(trace, "--nodes", "4", *simulator.conf(queues))
    assert plain["root.a"]["use"]["vcores"]["peak"] >= 10
    assert simulator.results(trace, "--nodes", "4", *simulator.conf({**queues, **plan})) == plain


def test_a_task_waits_for_its_host_until_the_delay_is_over(simulator):
    nodes = [{"node": "home", "memory-mb": 1024}, {"node": "away"}]
    topology = simulator.topology({"nodes": nodes[1:], "rack": "far"}, {"rack": "near", "nodes": nodes[:1]})

    def wait_ms(host):
        trace = [job(task(memory_mb=2048, host=host), start_ms=900)]
        return simulator.results(trace, *topology)["root"]["task_wait"]["max_ms"]

    assert wait_ms(None) == wait_ms("/far/away") == 1000 < wait_ms("/near/home")


def test_an_ask_outlasts_a_long_delay_on_the_only_node_with_room(simulator):
    nodes = [{"node": "roomy", "labels": "gpu"}, *({"node": f"n{n}"} for n in range(29))]
    conf = simulator.conf({**LABELS, "rack-locality-additional-delay": 0})
    options = *simulator.topology({"rack": "r", "nodes": nodes}), *conf
    results = simulator.results([job(task(host="/r/n0"), label_expression="gpu")], *options)
    assert results["0"]["outcome"] == "FINISHED" and results["root"]["task_wait"]["max_ms"] == 31000


def test_the_cluster_comes_from_the_trace_the_runner_or_the_options(simulator):
    def cluster(trace, *options):
        found = simulator.results(trace, *options)[None]
        return found["nodes"], found["total"]["memory-mb"], found["total"]["vcores"]

    trace = [{"num.nodes": 3, "num.racks": 2}, job(task(host="/rack0/node0"), task(host="/other/extra"))]
    assert cluster(trace) == (4, 40960, 40)
    assert cluster(trace, "--nodes", "2") == (2, 20480, 20)
    assert cluster(trace, "--nodes", "9", "--node-memory", "4G", "--node-vcores", "2") == (9, 36864, 18)
    conf = simulator.conf({})
    simulator.runner(**{"nm.memory.mb": 8192, "nm.vcores": 3, "am.container.memory": 2048, "container.memory.mb": 4096})
    assert cluster(trace, *conf) == (4, 32768, 12)
    assert cluster(trace, *conf, "--node-vcores", "1") == (4, 32768, 4)
    assert simulator.results([job()], "--nodes", "1", *conf)["root"]["use"]["memory-mb"]["peak"] == 6144
    topology = simulator.topology({"rack": "r", "nodes": [{"node": "a", "vcores": 5}, {"node": "b"}, {}]})
    assert cluster(trace, *conf, *topology) == (2, 16384, 8)

    assert "not both" in simulator.refusal(trace, "--nodes", "1", *topology, status=2)
    assert "Give --nodes or --topology" in simulator.refusal([job()])
    assert "refuses the node node0: its total is below" in simulator.refusal(trace, "--node-memory", "512M")
    simulator.runner(**{"nm.vcores": "many"})
    assert "sls-runner.xml:1: yarn.sls.nm.vcores" in simulator.refusal(trace, *conf)


def test_a_custom_resource_limits_what_runs_at_once(simulator):
    calculator = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
    conf = simulator.conf({"yarn.resource-types": "gpu", "resource-calculator": calculator})
    simulator.runner(**{"nm.gpu": 2})
    use = simulator.results([job(task(10000, count=6, gpu=1))], "--nodes", "1", *conf)["root"]["use"]
    assert (use["gpu"]["peak"], use["gpu"]["resource_seconds"]) == (2, 60)


def test_jobs_that_cannot_run_are_named_with_the_reason(simulator):
    queues = {
        **LABELS,
        "root.queues": "default,brief,shut",
        "root.default.capacity": 80,
        "root.brief.capacity": 20,
        "root.brief.maximum-application-lifetime": 60,
        "root.shut.state": "STOPPED",
        "maximum-am-resource-percent": 1,
    }
    trace = [
        job(id="fine"),
        job(id="unknown", queue="nowhere"),
        job(id="stopped", queue="shut"),
        {**job(id="large master"), "am.memory-mb": 7000},
        job(task(memory_mb=7000), id="large task"),
        job(task(10**9), id="outlived", queue="brief"),
        job(id="no node", label_expression="gpu"),
        job(task(memory_mb=6144, count=2), id="blocked by itself", start_ms=100000),
    ]
    options = "--nodes", "1", "--node-memory", "6G", *simulator.conf(queues)
    results = simulator.results(trace, *options)
    expected = {
        "unknown": ("REFUSED", "nowhere"),
        "stopped": ("REFUSED", "stopped"),
        "large master": ("REFUSED", "7000"),
        "large task": ("FAILED", "7000"),
        "outlived": ("FAILED", "lifetime"),
        "no node": ("STUCK", "its master never gets 1024 MB and 1 vcore(s): its partition has no node"),
        "blocked by itself": ("STUCK", "a task never gets 6144 MB"),
    }
    table = simulator.simulate(trace, *options).stdout.decode().splitlines()
    for name, (outcome, reason) in expected.items():
        assert results[name]["outcome"] == outcome and reason in results[name]["reason"], results[name]
        assert any(line.startswith(name) and outcome in line and reason in line for line in table)
    assert 60000 <= results["outlived"]["end_ms"] <= 60001
    assert (results["root"]["jobs"], results["root"]["finished_jobs"]) == (8, 1)


def test_a_century_of_idle_time_and_weeks_of_waiting_pass_at_once(simulator):
    weeks = 2 * 10**9
    trace = [{"num.nodes": 2000}, job(task(weeks, count=4), queue="small", count=2), job(start_ms=4 * 10**12)]
    queues = {"root.queues": "default,small", "root.default.capacity": 99.99, "root.small.capacity": 0.01}
    results = simulator.results(trace, *simulator.conf({**queues, "global-queue-max-application": 9}))
    assert results["root"]["finished_jobs"] == 3
    assert results["root.small"]["master_wait"]["max_ms"] > weeks


def test_a_crowded_run_ends_and_is_the_same_each_time(simulator):
    dice = random.Random(1)

    def some_task():
        size, host, kind = dice.choice([1024, 4096]), f"/r/n{dice.randrange(8)}", dice.choice(["map", "reduce"])
        return task(dice.randrange(1, 30000), dice.randrange(1, 5), memory_mb=size, host=host, type=kind)

    trace = [job(*(some_task() for _ in range(5)), start_ms=dice.randrange(60000), user=f"u{n % 3}") for n in range(40)]
    first = simulator.results(trace)
    assert first == simulator.results(trace)
    assert first["root"]["finished_jobs"] == 40
    assert first["root"]["task_wait"]["count"] == sum(each["count"] for one in trace for each in one["job.tasks"])
    assert first["root"]["use"]["memory-mb"]["peak"] <= first[None]["total"]["memory-mb"]


def test_a_job_may_have_more_asks_than_one_call_takes(simulator):
    tasks = [{"duration.ms": 1, "container.host": f"/r/n{n % 500}", "container.allocation.id": n} for n in range(34000)]
    assert simulator.results([job(*tasks)])["root"]["task_wait"]["count"] == len(tasks)


CLEAN = (
    b'{"num.nodes": 2}\n{"job.id": "7", "job.tasks": [\n{"container.duration.ms": 1500, "container.type": "map"}]}\n'
)


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n\r\n"),
        CLEAN.upper(),
        CLEAN.replace(b"\n", b" // a note\n"),
        CLEAN.replace(b"1500", b'" 1500"').replace(b'"7"', b"7"),
        CLEAN.replace(b"1500", b"1.5e3").replace(b"}]", b",},]"),
        CLEAN.replace(b'"container.duration.ms": 1500', b'"container.start.ms": 500, "container.end.ms": 2000'),
        b"[" + CLEAN.replace(b"2}", b"2},") + b"]",
    ],
)
def test_a_trace_as_people_save_it_gives_the_same_results(simulator, saved):
    assert simulator.results(saved) == simulator.results(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"1500", b"0", 'line 3: "container.duration.ms" takes a whole number from 1 to'),
        (b"1500", b'"1,500"', 'line 3: "container.duration.ms" takes a whole number'),
        (b"1500", b"soon", 'line 3: what follows "container.duration.ms" is not JSON'),
        (b"1500,", b"1500", 'line 3: expected , after "container.duration.ms"'),
        (b"container.duration.ms", b"container.start.ms", 'line 3: the task needs "container.duration.ms"'),
        (b'"map"', b'"sort"', 'line 3: "container.type" takes map or reduce, not "sort"'),
        (b'"7"', b"[]", 'line 2: "job.id" takes text'),
        (b'"job.id"', b'"am.type"', 'line 2: "am.type" is "7", but only mapreduce'),
        (b'"job.tasks"', b'"tasks"', 'line 2: the job has no "job.tasks"'),
        (b'"container.type": "map"', b'"container.host": "/rack/"', 'line 3: "container.host" takes the form'),
        (b"]}", b"", "line 4: expected , after"),
        (b": 2}", b": 100001}", 'line 1: "num.nodes" takes a whole number from 1 to 100000'),
        (b'"7", "job.tasks": [\n{', b'1, "job.count": 1000000, "job.tasks": [{"count": 11,', "line 2: with its"),
        (b"n", b"n\0", "line 1: this is not text in UTF-8"),
    ],
)
def test_a_bad_trace_is_refused_with_its_file_line_and_field(simulator, old, new, message):
    path = simulator.folder / "jobs.json"
    path.write_bytes(CLEAN.replace(old, new))
    result = simulator.run("simulate", path, where=(), status=1)
    assert f"{path}, {message}" in result.stderr.decode() and result.stdout == b""


def test_a_bad_topology_is_refused(simulator):
    def refusal(*nodes):
        return simulator.refusal([job()], *simulator.topology({"rack": "r", "nodes": list(nodes)}))

    assert 'nodes.json, line 7: "node" repeats "a"' in refusal({"node": "a"}, {"node": "a"})
    assert 'line 6: "labels" names "gpu", which the configuration' in refusal({"node": "a", "labels": "gpu"})
    assert 'without any "nodes"' in refusal()


def test_what_has_no_effect_is_named_and_text_stays_text(simulator):
    trace = [job(task(memory=4096), task(memory=1), id="a\x1b[2Jb", queue="\x1b[2J"), {**job(), "\x1b[2J": 1}]
    result = simulator.simulate(trace, "--nodes", "1", *simulator.conf({"multi-node-placement-enabled": "true"}))
    assert result.stderr.count(b'the field "container.memory" is unknown') == 1
    assert b"multi-node-placement-enabled" in result.stderr
    assert rb"a\x1b[2Jb" in result.stdout and b"\x1b" not in result.stdout + result.stderr


KILLING = {**PREEMPTING, f"{PREEMPTION}monitoring_interval": 3000, f"{PREEMPTION}max_wait_before_kill": 15000}
HOUR_MS = 3_600_000


def test_preempted_tasks_run_again_and_are_counted(simulator):
    """The node is full and the borrower wants nothing, so neither would call by itself."""
    borrower, claimant = job(task(HOUR_MS, count=9), queue="a", id="long"), job(start_ms=60_000, queue="b", id="short")
    trace = [{"num.nodes": 1}, borrower, claimant]
    results = simulator.results(trace, *simulator.conf(KILLING))
    # Its master's room is warned at 63 s and killed at 78 s. Its task's is warned at 81 s and killed at 96 s.
    assert (results["short"]["launch_ms"], results["short"]["end_ms"]) == (79_000, 98_000)
    assert results["long"]["outcome"] == "FINISHED" and results["long"]["end_ms"] > HOUR_MS + 98_000
    assert [results[name]["preempted_containers"] for name in ("long", "short", "root.a", "root")] == [2, 0, 2, 2]
    assert results["root.a"]["task_wait"]["count"] == 9 + 2
    assert b"PREEMPTED CONTAINERS\nroot    2\nroot.a  2\n" in simulator.simulate(trace, *simulator.conf(KILLING)).stdout

    observed = simulator.results(trace, *simulator.conf({**KILLING, f"{PREEMPTION}observe_only": "true"}))
    assert observed["short"]["launch_ms"] > HOUR_MS and observed["root"]["preempted_containers"] == 0


def test_a_preempted_master_has_a_successor_that_runs_what_is_left(simulator):
    conf = simulator.conf({**KILLING, "root.a.capacity": 0, "root.b.capacity": 100, "root.a.maximum-applications": 1})
    borrower = job(task(1000), task(HOUR_MS, count=2), queue="a", id="long")
    results = simulator.results([{"num.nodes": 1}, borrower, job(task(99_000, 9), start_ms=60_000, queue="b")], *conf)
    assert (results["long"]["outcome"], results["long"]["preempted_containers"]) == ("FINISHED", 3)
    assert (results["root.a"]["master_wait"]["count"], results["root.a"]["task_wait"]["count"]) == (1, 5)


def test_a_job_fails_rather_than_be_preempted_for_ever(simulator):
    """No node can hold the claimant's task, so the room that it frees goes back."""
    shapes = [{"node": "tall", "memory-mb": 8192, "vcores": 3}, {"node": "wide", "memory-mb": 4096, "vcores": 8}]
    calculator = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
    conf = simulator.conf(
        {
            **KILLING,
            "resource-calculator": calculator,
            "root.a.capacity": 20,
            "root.b.capacity": 80,
            "user-limit-factor": 5,
        }
    )
    trace = [
        job(task(100 * HOUR_MS, count=4), queue="a", id="long"),
        job(task(memory_mb=8192, vcores=4), start_ms=60_000, queue="b"),
    ]
    results = simulator.results(trace, *simulator.topology({"rack": "r", "nodes": shapes}), *conf)
    assert results["long"]["reason"] == "a task was preempted over 1000 times"


@pytest.mark.parametrize("seed", range(4))
def test_every_job_of_a_crowded_trace_finishes_under_preemption(simulator, seed):
    dice = random.Random(seed)

    def some_tasks(kind):
        return task(
            dice.randrange(1000, 200_000), dice.randrange(1, 20), type=kind, memory_mb=dice.choice([1024, 2048])
        )

    jobs = [
        job(*map(some_tasks, ("map", "map", "reduce")), start_ms=dice.randrange(HOUR_MS), queue=dice.choice("ab"))
        for _ in range(30)
    ]
    conf = simulator.conf({**KILLING, "maximum-am-resource-percent": 0.2})
    root = simulator.results([{"num.nodes": 4}, *jobs], *conf)["root"]
    assert root["finished_jobs"] == 30 and root["preempted_containers"] > 0
