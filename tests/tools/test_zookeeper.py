"""`import` and `export` against a real ZooKeeper. The Java tests cover what Hadoop's own class writes and reads."""

import base64
import socket
import subprocess

import pytest
from harness import Store, app, wait_for
from kazoo.client import KazooClient
from kazoo.security import ACL, ANYONE_ID_UNSAFE, Permissions, make_digest_acl
from zookeeper import HOST, ZooKeeper

APPS = "RMAppRoot"
TOKENS = "RMDTSecretManagerRoot/RMDelegationTokensRoot"
FINISHED, UNFINISHED = b"\x08\x01\x10\x05", b"\x08\x00\x10\x00"
AUTH = {"BOBBIN_ZK_AUTH": "digest:rm:open:sesame"}
MANY = 5000


class Tree:
    """One store's nodes, by their paths below its root."""

    def __init__(self, server, name):
        self.url, self.root = server.url(f"/{name}/rmstore"), f"/{name}/rmstore/ZKRMStateRoot"
        self.client = KazooClient(server.address, auth_data=[("digest", "rm:open:sesame")])
        self.client.start()

    def add(self, path, value=None, acl=None):
        self.client.ensure_path(f"{self.root}/{path}".rsplit("/", 1)[0])
        self.client.create(f"{self.root}/{path}", value, acl)

    def get(self, path):
        return self.client.get(f"{self.root}/{path}")[0]

    def exists(self, path=""):
        return self.client.exists(f"{self.root}/{path}") is not None

    def children(self, path):
        return self.client.get_children(f"{self.root}/{path}")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ZooKeeper(tmp_path_factory.mktemp("server"), "jute.maxbuffer=4000000") as started:
        yield started


@pytest.fixture
def tree(server, tmp_path):
    made = Tree(server, tmp_path.name)
    yield made
    made.client.stop()


@pytest.fixture
def other(tmp_path):
    (tmp_path / "other").mkdir()
    with Store(tmp_path / "other") as made:
        yield made


def raw(store, kind, record):
    store.put(kind, record)
    return store.run("get", record["id"], "--raw").stdout


def attempt(number, try_number=1):
    return {"id": f"appattempt_1_{number:04}_{try_number:06}"}


def token(number):
    return {"id": f"RMDelegationToken_{number}", "renewDate": "9"}


def large_app(number, size):
    return app(number, diagnostics="x" * size)


def contents(store):
    return store.run("export", "jsonl:-").stdout


def skipped(rows):
    return {row["id"]: row["loss"] for row in rows if "id" in row}


def start(store, *arguments):
    return subprocess.Popen([store.program, *arguments, "--data", store.data], stderr=subprocess.PIPE, text=True)


def test_the_higher_split_index_wins_and_strays_are_named(tree, store, other):
    lower, higher = raw(other, "app", app(7, user="low")), raw(other, "app", app(7, user="high"))
    tree.add(f"{APPS}/application_1_0007", lower)
    tree.add(f"{APPS}/application_1_0007/appattempt_1_0007_000001", raw(other, "attempt", attempt(7)))
    tree.add(f"{APPS}/HIERARCHIES/3/application_1_0/007", higher)
    tree.add(f"{APPS}/HIERARCHIES/3/application_1_0/007/appattempt_1_0007_000002", raw(other, "attempt", attempt(7, 2)))
    tree.add(f"{APPS}/application_1_8", raw(other, "app", app(8)))
    tree.add(f"{APPS}/application_1_0009", raw(other, "app", app(9)))
    for each in attempt(9, 1), attempt(9, 2):
        tree.add(f"{APPS}/application_1_0009/{each['id']}", raw(other, "attempt", each))
    tree.add(f"{TOKENS}/RMDelegationToken_5", raw(other, "token", token(5)))
    tree.add(f"{APPS}/HIERARCHIES/2/application_1_09")
    tree.add("AMRMTokenSecretManagerRoot")
    tree.add("RMDTSecretManagerRoot/RMDTSequentialNumber")
    harmless = [f"{TOKENS}/4/RMDelegationToken_/0005", f"{APPS}/HIERARCHIES/5", f"{APPS}/notes", "RM_ZK_FENCING_LOCK"]
    for path in harmless:
        tree.add(path)

    assert skipped(store.json("import", tree.url)) == dict.fromkeys([*harmless, f"{APPS}/application_1_0007"], False)
    assert [(each["id"], each["user"]) for each in store.json("list", "apps")] == [
        ("application_1_0007", "high"),
        ("application_1_0008", "ann"),
        ("application_1_0009", "ann"),
    ]
    assert store.ids("attempts") == [each["id"] for each in (attempt(7, 2), attempt(9, 1), attempt(9, 2))]
    assert store.ids("tokens") == ["RMDelegationToken_5"]


def test_nodes_that_hold_no_record_are_losses(tree, store, other):
    tree.add(f"{APPS}/application_1_0001", raw(other, "app", app(1)))
    tree.add(f"{APPS}/application_1_0002")
    tree.add(f"{APPS}/application_1_0003", raw(other, "app", app(4)))
    tree.add(f"{APPS}/HIERARCHIES/1/application_1_000/x")
    assert "--force" in store.error("import", tree.url)
    assert list(skipped(store.json("import", tree.url, "--force")).values()) == [True] * 3
    assert store.ids("apps") == ["application_1_0001"]


def test_a_node_that_may_not_be_read_stops_even_a_forced_import(tree, store, other, tmp_path):
    tree.add(f"{APPS}/application_1_0001", raw(other, "app", app(1)))
    tree.add(f"{APPS}/application_1_0002", raw(other, "app", app(2)), [make_digest_acl("rm", "open:sesame", all=True)])
    assert "application_1_0002: ZooKeeper denies it; give" in store.error("import", tree.url, "--force")
    for auth, cause in [("digest:rm:sesame", "denies it to this user"), ("rm:sesame", "expected digest:USER:PASSWORD")]:
        message = store.error("import", tree.url, "--force", env={"BOBBIN_ZK_AUTH": auth})
        assert cause in message and "sesame" not in message
    for arguments in [tree.url, "--zk-auth", "digest:rm:sesame"], [tree.url.replace("//", "//rm:sesame@")]:
        assert "sesame" not in store.error("import", *arguments)

    (tmp_path / "auth").write_bytes(b"\xef\xbb\xbfdigest:ann:other, digest:rm:open:sesame\r\n\r\n")
    store.run("import", tree.url, "--zk-auth", tmp_path / "auth")
    assert len(store.ids("apps")) == 2


def test_a_wrong_address_is_told_at_once_and_in_one_line(server, tree, store, other):
    tree.add(f"{APPS}/application_1_0001", raw(other, "app", app(1)))
    with socket.socket() as deaf:
        deaf.bind((HOST, 0))
        closed = f"{HOST}:{deaf.getsockname()[1]}"
        for url, cause in [
            (f"zk://{closed}/rmstore", f"no ZooKeeper server answers; {closed}: Connection refused"),
            (f"zk://{server.address}", "lacks a path"),
            (f"zk://{HOST}/rmstore", "is not HOST:PORT"),
            (server.url("/absent"), "there is no /absent/ZKRMStateRoot"),
        ]:
            (line,) = store.error("import", url).splitlines()
            assert cause in line
        store.run("import", f"zk://{closed},{server.address}{tree.root}/")


def test_an_export_is_private_only_with_authentication(tree, store):
    store.put("app", app(1))
    assert "all who can reach ZooKeeper" in store.error("export", f"{tree.url}-open", status=0)
    assert store.error("export", tree.url, status=0, env=AUTH) == ""
    for path in "", APPS, f"{APPS}/application_1_0001", "RMVersionNode":
        assert tree.client.get_acls(f"{tree.root}/{path}")[0] == [make_digest_acl("rm", "open:sesame", all=True)]
    assert (tree.get(APPS), tree.get("RMVersionNode")) == (None, FINISHED)
    refusal = store.error("export", f"{tree.url}-2", "--force")
    assert f"{tree.root}: ZooKeeper denies it" in refusal and "--zk-open" in refusal
    assert tree.client.exists(tree.root.replace("/rmstore/", "/rmstore-2/")) is None
    store.run("export", f"{tree.url}-2", "--zk-open")


def test_an_export_refuses_a_used_or_fenced_root(tree, store):
    store.put("app", app(1))
    tree.add("EpochNode", b"\x08\x03")
    assert "is not empty" in store.error("export", tree.url, "--force")
    everyone = ACL(Permissions.READ | Permissions.WRITE | Permissions.ADMIN, ANYONE_ID_UNSAFE)
    tree.client.set_acls(tree.root, [everyone, make_digest_acl("rm1", "gone", create=True, delete=True)])
    assert "fenced by an HA pair" in store.error("export", tree.url)
    assert tree.children("") == ["EpochNode"]


def test_a_large_record_is_named_first_or_passes_with_a_higher_limit(tree, store, other):
    store.put("app", app(1), large_app(2, 3_000_000))
    refusal = store.run("export", tree.url, status=1)
    assert b"application_1_0002" in refusal.stdout and b"--zk-max-buffer" in refusal.stdout
    assert not tree.exists()
    store.run("export", tree.url, "--zk-max-buffer", "4000000")
    other.run("import", tree.url)
    assert contents(other) == contents(store)


def test_an_export_that_the_server_cuts_off_is_taken_away(tree, store):
    store.put("app", app(1), large_app(2, 5_000_000))
    assert "jute.maxbuffer" in store.error("export", tree.url, "--zk-max-buffer", "8M")
    assert not tree.exists()


def test_long_lists_are_split_or_warned_of(tree, store, other):
    numbers = range(9_900, 10_100)
    store.put("app", *map(app, numbers))
    store.put("attempt", *map(attempt, numbers))
    store.put("token", *map(token, numbers))
    keys = ({"id": f"DelegationKey_{n}", "expiry_date": "1", "key": base64.b64encode(b"k").decode()} for n in numbers)
    store.put("token-key", *keys)
    apps, tokens, keys = store.error("export", tree.url, "--zk-max-buffer", "4K", status=0, env=AUTH).splitlines()
    assert "split index of 4" in apps and "split index of 4" in tokens and "raise that on the RMs" in keys
    assert tree.children(APPS) == ["HIERARCHIES"] and tree.children(TOKENS) == ["4"]
    other.run("import", tree.url, env=AUTH)
    assert contents(other) == contents(store)


def test_a_killed_export_passes_for_no_store_and_can_be_run_again(tree, store, other):
    store.put("app", *map(app, range(1, MANY)))
    with start(store, "export", tree.url) as export:
        wait_for(lambda: tree.exists(f"{APPS}/application_1_0001"), "the first app")
        export.kill()
    assert tree.get("RMVersionNode") == UNFINISHED
    assert "an export that has not finished" in other.error("import", tree.url, "--force")

    store.run("remove", "application_1_0001")
    store.run("export", tree.url)
    other.run("import", tree.url)
    assert contents(other) == contents(store)


def stall_an_import(tree, store, other):
    """It has begun, and waits for its list of strays to be read."""
    tree.add(f"{APPS}/application_1_0001", raw(other, "app", app(1)))
    for number in range(150):
        tree.add(f"{APPS}/{number:0900}")
    command = [store.program, "import", tree.url, "--data", store.data]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
    assert process.stdout.read(7) == b"Skipped"
    return process


def test_a_write_during_an_import_is_noticed(tree, store, other):
    process = stall_an_import(tree, store, other)
    write = tree.client.transaction()  # As an RM makes each one.
    write.create(f"{tree.root}/RM_ZK_FENCING_LOCK")
    write.create(f"{tree.root}/{APPS}/application_1_0002", raw(other, "app", app(2)))
    write.delete(f"{tree.root}/RM_ZK_FENCING_LOCK")
    write.commit()
    assert b"the store changed meanwhile" in process.communicate(timeout=60)[1]
    assert process.returncode == 1 and store.ids("apps") == []


def test_a_server_that_dies_during_an_import_ends_it(zookeeper, store, other):
    tree = Tree(zookeeper, "dying")
    process = stall_an_import(tree, store, other)
    tree.client.stop()
    zookeeper.kill()
    assert b"the connection to ZooKeeper was lost" in process.communicate(timeout=60)[1]
    assert process.returncode == 1 and store.ids("apps") == []
