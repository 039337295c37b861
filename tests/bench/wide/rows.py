"""What is timed, and in which scenes."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from cluster import configure
from harness import wait_for
from members import is_fit_voter
from stage import KEPT_APPS, SETTINGS, Stage
from web import REST
from zookeeper import ZooKeeper


@dataclass(frozen=True)
class Row:
    """The jobs are as in Stage.run. The output must hold `text` at least so many `times`."""

    job: str | Callable
    text: str = ""
    times: str | int = 1
    before: tuple = ()
    after: tuple = ()
    name: str = ""
    is_brief: bool = False  # Its work does not depend on the size of the store.
    on_large: bool = True

    @property
    def title(self):
        return self.name or self.job


def brief(*arguments, **options):
    return Row(*arguments, is_brief=True, **options)


def calls(names, scenario):
    return [brief(f"bobbin_{name} {scenario}", name=f"bobbin_{name}") for name in names.split()]


def listing_call(name, scenario):
    return Row(f"bobbin_{name} {scenario}", name=f"bobbin_{name}")


def clear(stage):
    new = stage.facts["new"]
    shutil.rmtree(new) if new.is_dir() else new.unlink(missing_ok=True)


def making(job, text="", before=(), **options):
    return Row(job, text, before=(clear, *before), after=(clear,), **options)


def importing(source, **options):
    return making(f"import {source} --data {{new}}", before=(f"export {source}", "init --data {new}"), **options)


def remember(name):
    return lambda stage: stage.remember(name)


def save_as(name):
    return lambda stage: stage.output.rename(stage.folder / name)


def until_it_works(job):
    def retry(stage):
        try:
            return stage.run(job)
        except AssertionError:
            time.sleep(0.2)

    return lambda stage: wait_for(lambda: retry(stage), job)


SET_ASIDE, BRING_BACK = "quarantine {app}", "quarantine restore {app}"
SAVE = ("get {finished} --raw", save_as("finished.bin"), "get {attempt} --raw", save_as("attempt.bin"))
PUT_BACK = ("put app --raw {files}/finished.bin", "put attempt --raw {files}/attempt.bin")
GRANT, REVOKE = "credentials --role reader --name guest --output {new}", "credentials --revoke guest"
SUBMIT = "submit --queue q0 --unmanaged --json"
RESERVE = "reserve --queue planned --for 1h --from +1h --by +1d --json"
WITH_APP, WITH_RESERVATION = (SUBMIT, remember("made")), (RESERVE, remember("made"))

STATUS, GET, PUT = (
    brief("status", "Stored"),
    brief("get {app}", "{app}"),
    brief("put app --raw {files}/app.bin", "{app}"),
)
ONE_RECORD = [
    STATUS,
    GET,
    brief("get {app} --json", "{app}"),
    brief("get {app} --raw", "libjars"),
    brief("get {finished}", "{finished}"),
    brief("get {token}", "{token}"),
    PUT,
    brief("put app {files}/app.json", "{app}"),
    brief("remove {finished}", "{finished}", before=SAVE, after=PUT_BACK),
    brief("forget {finished}", "{finished}", before=(*SAVE, "remove {finished}"), after=PUT_BACK),
    brief(SET_ASIDE, "{app}", after=(BRING_BACK,)),
    brief("quarantine list", "{app}", before=(SET_ASIDE,), after=(BRING_BACK,)),
    brief("quarantine get {app}", "libjars", before=(SET_ASIDE,), after=(BRING_BACK,)),
    brief(BRING_BACK, "{app}", before=(SET_ASIDE,)),
    brief(GRANT, before=(clear,), after=(REVOKE,)),
    brief("reserve show {reservation}", "{reservation}"),
]
ONE_REPORT = brief("list reports {app}", "{app}")
LIST_APPS = Row("list apps", "application_", "{apps}")

WHOLE_STORE = [
    LIST_APPS,
    Row("list apps --json", '{{"id":"application_', "{apps}"),
    Row("list apps --state live", "application_", "{live}"),
    Row("list attempts", "appattempt_", "{apps}"),
    Row("list tokens", "RMDelegationToken_", "{tokens}"),
    Row("list reservations", "reservation_", "{reservations}"),
    Row("list history", "application_", "{removed}"),
    Row("list recovered", "application_", "{live}"),
    Row("list reports", "application_", "{live}"),
    Row("list queues --conf {conf}", "root.q", 100),
    Row("usage", "LARGEST"),
    Row("rehearse --conf {conf}"),
    Row("verify"),
    making("backup {new}"),
    making("export jsonl:{new}", on_large=False),
    making("export leveldb:{new}"),
    making("export fs:{new}", on_large=False),
    Row("compact"),
]

WITHOUT_SERVER = [
    Row(Stage.serve, name="serve", before=(Stage.stop,), after=(Stage.stop,)),
    making("init --data {new}"),
    making("restore {files}/backup --data {new}", before=("backup {files}/backup --force",)),
    making("repair --data {data} --output {new}"),
    importing("leveldb:{files}/leveldb"),
    importing("jsonl:{files}/jsonl", on_large=False),
    importing("fs:{files}/fs", on_large=False),
    Row("simulate {files}/trace.json --conf {conf}", "root.q0"),
]

ZNODE_BYTES = 64 << 20
WITH_ZOOKEEPER = [
    Row(f"export {{zookeeper}} --zk-max-buffer {ZNODE_BYTES}", name="export zk://", on_large=False),
    making("import {zookeeper} --data {new}", before=("init --data {new}",), name="import zk://", on_large=False),
]

REST_APPS = Row(f"GET {REST}/apps", '"id":"application_', "{apps}")
HTTP = [
    brief(f"GET {REST}/apps/{{app}}", "{app}"),
    brief(f"GET {REST}/apps/{{finished}}", "{finished}"),
    brief(f"GET {REST}/apps/{{app}}/appattempts", "containerId"),
    brief(f"GET {REST}/apps/{{app}}/state", "state"),
    brief("GET /api/apps/{app}", "{app}"),
    brief("GET /", "<html"),
    brief("GET /dashboard/main.js", "import"),
    brief("GET /cluster", "<html"),
    brief("GET /cluster/"),
    brief("GET /healthz"),
    brief("GET /readyz"),
    brief("GET /metrics", "bobbin_"),
    brief("GET /api/health", "alarms"),
    brief("GET /api/apps?limit=100", "application_", 3),
    brief(f"GET {REST}", "ACTIVE"),
    brief(f"GET {REST}/info", "ACTIVE"),
    brief(f"GET {REST}/apps?limit=10", "application_", 3),
    brief(f"GET {REST}/metrics", "appsSubmitted"),
    Row(f"GET {REST}/apps?states=accepted,running", '"id":"application_', "{live}"),
    Row(f"GET {REST}/reservation/list?queue=planned", "reservation_", "{reservations}"),
    Row("GET /api/reservations", "reservation_"),
]

STORE_CALLS = [
    *calls("connect status get write write_async drain close", "record {app}"),
    listing_call("load", "load {records}"),
]
CLAIM = replace(calls("claim", "claim")[0], before=(Stage.stop_writer,), after=(Stage.start_writer,))

SCHEDULER_COMMANDS = [
    brief("status", "scheduling"),
    ONE_REPORT,
    brief("list containers {app}", "container_", 10),
    brief(SUBMIT, "application_", after=(remember("made"), "kill {made}")),
    brief("kill {made}", "KILLED", before=WITH_APP),
    brief("move {app} q1", "root.q1", before=("move {app} q2",)),
    brief("reprioritise {app} 2", "priority 2", before=("reprioritise {app} 1",)),
    brief(RESERVE, "reservation_", after=(remember("made"), "reserve delete {made}")),
    brief("reserve update {made} --containers 2", "{made}", before=WITH_RESERVATION, after=("reserve delete {made}",)),
    brief("reserve delete {made}", "{made}", before=WITH_RESERVATION),
    brief("reserve show {reservation}", "{reservation}"),
    Row("reserve list", "reservation_", "{reservations}"),
    Row("preemption", "root.q", before=(until_it_works("preemption"),)),
    Row("list reports", "application_", "{apps}"),
    Row("list nodes", "example.org", "{nodes}"),
    Row("list queues", "root.q", 100),
    Row("list containers", "container_", "{containers}"),
]
TAKEOVER = [
    Row("takeover", before=(Stage.serve,), after=(Stage.stop,)),
    brief("reprioritise {app} 2 --conf {conf}", "priority 2"),
]
SCHEDULER_PATHS = [
    Row(f"GET {REST}/nodes", "nodeHostName", "{nodes}"),
    brief(f"GET {REST}/nodes/{{node}}", "{node}"),
    Row(f"GET {REST}/scheduler", "root.q", 100),
    Row("GET /api/queues", "root.q", 100),
    Row("GET /api/nodes", "example.org", "{nodes}"),
    Row("GET /api/preemption", "root.q", before=(until_it_works("preemption"),)),
]
SCHEDULER_CALLS = [
    *calls("new_app submit move reprioritise kill", "life"),
    *calls("master_open master_register master_allocate master_warnings master_finish master_close", "life"),
    *calls("node_open node_register node_heartbeat node_unregister node_close", "life"),
    *calls("new_reservation reserve update_reservation delete_reservation submit_reserved", "reservations {begun}"),
    listing_call("list_apps", "report apps {apps}"),
    listing_call("list_containers", "report containers {containers}"),
    listing_call("list_nodes", "report nodes {nodes}"),
    listing_call("list_queues", "report queues 100"),
    listing_call("list_reservations", "report reservations {reservations}"),
    replace(listing_call("list_preemption", "report preemption 1"), before=(until_it_works("preemption"),)),
]


def from_cold(row, *steps):
    return replace(row, before=(*row.before, Stage.evict, *steps))


def start_zookeeper(stage):
    stage.facts["zookeeper"] = stage.enter_context(ZooKeeper(stage.folder, f"jute.maxbuffer={ZNODE_BYTES}")).url()


def use_default_retention(stage):
    configure(stage.store, {key: value for key, value in SETTINGS.items() if key != KEPT_APPS})


def serve_with_writer(stage):
    stage.serve()
    stage.start_writer()


def over_tls(role, serve):
    def begin(stage):
        stage.role = role
        serve(stage)

    return begin


def serve_scheduler(stage):
    stage.serve()
    for job in (
        "takeover",
        "bobbin_close fill-cluster {apps} {live} {nodes}",
        *("reserve --queue planned --for 2h --user ann --json", remember("begun")),
        until_it_works("bobbin_submit_reserved reservations {begun}"),
        *(SUBMIT, remember("written")),
    ):
        stage.run(job)
    stage.start_writer("keep-reprioritising {written}")


def place_member(stage):
    """Makes facts of the options for a new member, which is always named b."""
    member = stage.members.new(like=stage.members.made[1] if stage.members.made[1:] else None)
    stage.facts.update(member=member.data, peer=member.peer, url=member.url, credentials=stage.folder / "b.credentials")


def serve_leader(stage):
    stage.members.members = [stage.members.serve(stage.store)]
    stage.members.credentials("member", "b")
    stage.start_writer()


def catch_up(stage):
    member = stage.members.serve(stage.members.made[-1])
    while not is_fit_voter(stage.store.roster().get("b")):
        assert member.server.poll() is None, member.log()
        time.sleep(0.1)


def end_member(stage):
    stage.members.made[-1].kill()


def name_leader(stage):
    stage.facts.update(leader_peer=stage.store.peer, leader=stage.store.url)


JOINING = "--data {member} --server {leader} --credentials {credentials} --peer {peer} --url {url}"
FOUND = "cluster init --data {data} --name a --peer {leader_peer} --url {leader}"
CLUSTER = [
    Row(FOUND, name="cluster init", after=(serve_leader,)),
    Row(f"cluster add {JOINING}", name="cluster add", before=(place_member,)),
    Row(f"cluster replace b {JOINING}", name="cluster replace", before=(place_member,)),
    Row(catch_up, name="serve a new member until it votes"),
    brief("cluster", "leader"),
    STATUS,
    GET,
    PUT,
    Row("cluster compare", "same", 2),
    Row("cluster lead b", after=("cluster lead a",)),
    Row("cluster remove b", after=(end_member, Stage.stop)),
    Row("cluster recover --force --data {data}"),
    Row("cluster dissolve --data {data}"),
]


@dataclass(frozen=True)
class Scene:
    """Each has a fresh copy of the store."""

    name: str
    rows: list
    begin: Callable = Stage.stop
    is_story: bool = False  # Each row needs those before it.


COMMANDS = [*ONE_RECORD, ONE_REPORT, *WHOLE_STORE]
REQUESTS = [*HTTP, REST_APPS, *STORE_CALLS]
STOPPED = [*WITHOUT_SERVER, *COMMANDS]
SERVED = [*REQUESTS, CLAIM, *COMMANDS]
SCHEDULING = [*SCHEDULER_COMMANDS, *HTTP, *SCHEDULER_PATHS, *SCHEDULER_CALLS]
SCENES = [
    Scene("stopped", STOPPED),
    Scene("cold", [from_cold(row) for row in STOPPED]),
    Scene("cold start", [from_cold(row, Stage.serve) for row in REQUESTS]),
    Scene("served", SERVED, serve_with_writer),
    Scene("tls", SERVED, over_tls("admin", serve_with_writer)),
    Scene("tls reader", [GET, LIST_APPS], over_tls("reader", serve_with_writer)),
    Scene("zookeeper", WITH_ZOOKEEPER, start_zookeeper, is_story=True),
    Scene("takeover", TAKEOVER, is_story=True),
    Scene("trimming", TAKEOVER, use_default_retention, is_story=True),
    Scene("scheduling", SCHEDULING, serve_scheduler),
    Scene("sched. tls", SCHEDULING, over_tls("admin", serve_scheduler)),
    Scene("cluster", CLUSTER, name_leader, is_story=True),
]
