"""`bobbin cluster`, as an operator uses it."""

from random import Random

import model
import protocol_pb2 as rpc
from harness import BUILD, RELEASE, Store, app, wait_for
from members import Members, Writes
from migration import tree
from test_backup import assert_ahead, counters, set_counters

ADDRESSES = ("--peer", "127.0.0.1:7401", "--url", "tls+tcp://127.0.0.1:7400")
FIRST, SECOND = app(1)["id"], app(2)["id"]


def roles(member):
    return {name: line["role"] for name, line in member.roster().items()}


def grants(member):
    return {line["name"]: line["role"] for line in member.json("credentials")}


def test_wrong_usage_changes_nothing(store):
    before, joining = tree(store.data), ("--server", "tls+tcp://127.0.0.1:7400")
    for arguments, cause in [
        (("init", *ADDRESSES), "--name"),
        (("init", "--name", "a\n", *ADDRESSES), "plain text"),
        (("init", "--name", "a", *ADDRESSES[:2]), "--url"),
        (("init", "--name", "a", "--peer", "0.0.0.0:7401", *ADDRESSES[2:]), "wildcard"),
        (("init", "--name", "a", *ADDRESSES[:3], "tcp://127.0.0.1:7400"), "tls+tcp://"),
        (("add", *ADDRESSES), "both --data DIR and --server URL"),
        (("add", *joining, *ADDRESSES), "--credentials"),
        (("replace", *joining, *ADDRESSES), "NAME"),
        (("remove",), "NAME"),
        (("leed",), "leed"),
    ]:
        assert cause in store.error("cluster", *arguments, status=2)
    assert tree(store.data) == before


def test_a_single_server_says_that_it_is_one(store):
    for arguments in [(), ("recover", "--force"), ("dissolve",), ("remove", "a"), ("lead",), ("compare",)]:
        assert "cluster init" in store.error("cluster", *arguments)
    store.run("credentials", "--role", "admin", "--name", "a", "--output", store.folder / "a")
    assert "named a already" in store.error("cluster", "init", "--name", "a", *ADDRESSES)
    store.serve()
    assert "in use" in store.error("cluster", "init", "--name", "b", *ADDRESSES)
    assert "cluster init" in store.error("cluster")


def test_without_libraft_each_command_says_what_is_missing(tmp_path):
    with Store(tmp_path, BUILD / "asan/bobbin-without-raft") as store:
        store.put("app", app(1))
        joining = ("--server", "tls+tcp://127.0.0.1:7400", *ADDRESSES)
        for words in ["", "init", "add", "replace a", "remove a", "lead", "compare", "recover", "dissolve"]:
            options = joining if words.startswith(("add", "replace")) else ()
            assert "libraft 0.22.1" in store.error("cluster", *words.split(), *options)
        assert store.serve().ids("apps") == [FIRST]
        store.stop()
        Store(tmp_path, journal=None).run("cluster", "init", "--name", "a", *ADDRESSES)
        assert not store.start() and store.wait() == 1 and "libraft 0.22.1" in store.log()


def test_a_store_grows_into_a_cluster_and_back_under_one_holder(tmp_path):
    with Members(tmp_path, count=0) as members:
        (first := members.new()).run("init", "--journal", members.journal)
        reader, holder, random = first.credentials("reader"), first.serve().connect(), Random(1)
        holder.claim("rm1")
        assert holder.write(*(model.put_app(1, n, random.randbytes(30_000)) for n in range(100))).code == rpc.OK
        records = holder.load()
        first.stop()

        init = ("cluster", "init", "--name", "a", *first.addresses)
        assert first.json(*init) == first.json(*init)
        assert "the member a of a cluster already" in first.error("cluster", "init", "--name", "z", *first.addresses)
        members.found(first)
        members.grow(3)
        assert roles(first) == {"a": "leader", "b": "follower", "c": "follower"}
        assert members.digest()

        last = members[2]
        assert first.run("cluster", "lead", "c").stdout == b"c leads.\n"
        assert (holder := holder.carry_on(last)).load() == records
        assert holder.write(model.remove(FIRST)).code == rpc.OK
        assert "rm1" in first.error("remove", SECOND)

        members.remove(first)
        last.stop()
        assert "`bobbin cluster remove`" in last.error("cluster", "dissolve")
        members.serve(last)
        members.settle()  # The other cannot go until the leader has heard from this one.
        members.remove(members[0])
        assert "in use" in last.error("cluster", "dissolve")
        (holder := holder.carry_on(members.leader())).write(model.remove(SECOND))
        last.kill()
        last.run("cluster", "dissolve")
        assert {path.name for path in last.data.iterdir()} <= {
            "data.mdb",
            "journal",
            "grants",
            "authority.pem",
            "bobbin.sock",
        }
        holder = holder.carry_on(last.serve())
        assert holder.write(model.remove(app(3)["id"])).code == rpc.OK and len(holder.load()) == len(records) - 3
        assert grants(last) == {"reader.credentials": "reader"}
        assert last.json("list", "apps", where=("--server", last.urls["tls+tcp"], "--credentials", reader))


def test_the_listing_shows_lag_and_works_without_a_majority_and_on_a_stopped_member(members):
    leader, (behind, other) = members.leader(), members.followers()
    lines = other.json("cluster")
    assert [(line["name"], line["peer"], line["url"]) for line in lines] == [(m.name, m.peer, m.url) for m in members]
    assert len({line["id"] for line in lines}) == 3
    table = other.run("cluster", where=members.where("reader")).stdout.decode().splitlines()
    assert table[0].split() == ["NAME", "ROLE", "CONDITION", "APPLIED", "LAG", "PEER", "URL"]
    assert table[1].split()[:3] == ["a", "leader", "fit"]
    assert other.status()["leader"] == leader.name
    for arguments in [("lead",), ("remove", "b"), ("compare",)]:
        assert "role admin" in other.error("cluster", *arguments, where=members.where("reader"))

    behind.kill()
    leader.put("app", app(1))
    wait_for(lambda: leader.roster()[behind.name]["condition"] == "unreachable", "the loss to show")
    assert leader.roster()[behind.name]["lag"] > 0
    assert "majority" in leader.error("cluster", "remove", other.name)
    assert behind.name in leader.error("cluster", "lead", behind.name)
    compared = leader.run("cluster", "compare", status=1)
    assert compared.stdout.count(b" same ") == 2 and b"unreachable" in compared.stdout and b"gave no" in compared.stderr

    leader.kill()
    wait_for(lambda: b"there is no leader" in other.run("cluster").stderr, "the leader to be missed")
    assert set(roles(other).values()) == {"follower"}
    ends = [tuple(member.roster()[member.name]["log_end"].values()) for member in (behind, leader)]
    assert ends[0] < ends[1]
    assert f"log ends at term {ends[0][0]}, index {ends[0][1]}" in behind.run("cluster").stdout.decode()


def test_a_refused_member_leaves_a_directory_to_try_again_in(tmp_path):
    with Members(tmp_path, count=1) as members:
        first, second = members[0], members.new()
        (tmp_path / "other").mkdir()
        foreign = Store(tmp_path / "other").credentials("member")

        def refusal(*words, credentials=None, addresses=second.addresses):
            credentials = credentials or members.credentials("member", "b")
            return second.error("cluster", *words, "--server", first.url, "--credentials", credentials, *addresses)

        assert "role member" in refusal("add", credentials=members.credentials("admin"))
        assert "TLS" in refusal("add", credentials=foreign)
        assert "no such file" in refusal("add", credentials=tmp_path / "absent")
        assert "has that name" in refusal("add", credentials=first.data / "member.credentials")
        assert "has that address" in refusal("add", addresses=first.addresses)
        assert "has that address" in refusal(
            "add", addresses=("--peer", second.peer, "--url", f"tls+tcp://{first.peer}")
        )
        assert "no member is named z" in refusal("replace", "z")
        assert not any(second.data.iterdir()) and roles(first) == {"a": "leader"}

        (added,) = second.json("cluster", "add", *members.joining(second))
        assert added.items() <= first.roster()["b"].items() and roles(first)["b"] == "joining"
        assert "already holds a store" in refusal("add")
        assert "not copied" in second.error("cluster", "recover", "--force")
        assert b"cannot be recovered" in second.run("cluster").stderr
        assert "no follower is fit" in first.error("cluster", "lead")
        assert "no member is named z" in first.error("cluster", "remove", "z")
        assert "cluster dissolve" in first.error("cluster", "remove", "a")


def test_five_members_outlast_two_and_take_replacements(tmp_path):
    with Members(tmp_path, count=5, program=RELEASE) as members, Writes(members) as writes:
        lost = [members.leader(), members.followers()[0]]
        for member in lost:
            member.kill()
        writes.await_more()
        members.add(members.new(like=lost[1]), replacing=lost[1])
        members.add(replacing=lost[0])
        members.settle()
        assert set(roles(members[0])) == set("bcdef") == set(grants(members[0])) - {"writer"}
        assert members.digest()


def test_removing_the_leader_fails_no_write_and_ends_its_server(members):
    with Writes(members) as writes:
        leader = members.leader()
        assert members[1].json("cluster", "lead")[0]["name"] == members.leader().name != leader.name
        leader = members.leader()
        warnings = leader.run("cluster", "remove", leader.name).stderr
        assert b"Add a third" in warnings and b"key of the store's authority" in warnings
        leader.wait()
        assert "removed" in leader.log()
        assert not {"authority.pem", "member.credentials"} & {path.name for path in leader.data.iterdir()}
        assert not leader.start() and "removed" in leader.log()
        leader.wait()
        writes.await_more()
        assert leader.name not in grants(members.leader()) and len(members.leader().roster()) == 2


def test_compare_names_the_member_that_differs(members):
    """Adding a checksum's own polynomial to a record changes it unnoticed."""
    leader, odd, filler = members.leader(), members.followers()[0], Random(1).randbytes(300)
    assert leader.connect().write(model.put_app(1, 1, filler)).code == rpc.OK
    assert b"All agree" in leader.run("cluster", "compare").stdout
    odd.stop()
    changed = (int.from_bytes(filler, "little") ^ 0x105EC76F1).to_bytes(len(filler), "little")
    (odd.data / "data.mdb").write_bytes((odd.data / "data.mdb").read_bytes().replace(filler, changed))
    odd.run("verify")
    members.serve(odd)
    members.settle()
    verdicts = {line["name"]: line["verdict"] for line in leader.json("cluster", "compare", status=1)}
    assert verdicts == {member.name: "differs" if member is odd else "same" for member in members}
    assert "`bobbin cluster replace`" in leader.error("cluster", "compare")


def test_recovery_from_a_lost_majority_keeps_what_was_flushed_and_shuts_the_old_members_out(members):
    leader, (survivor, other) = members.leader(), members.followers()
    where = members.where()
    set_counters(leader, 7, 70)
    holder = leader.connect()
    holder.claim("rm1")
    other.kill()
    assert holder.write(model.put_app(1, 1)).code == rpc.OK
    leader.kill()
    assert "in use" in survivor.error("cluster", "recover", "--force")
    survivor.kill()

    assert "--force" in survivor.error("cluster", "recover")
    assert len(survivor.roster()) == 3
    (done,) = survivor.json("cluster", "recover", "--force")
    assert (done["name"], done["url"]) == (survivor.name, survivor.url)
    members.members = [members.serve(survivor)]
    assert survivor.ids("apps") == [FIRST] and counters(survivor) == (done["epoch"], done["token_sequence"])
    assert_ahead(survivor, 7, 70)
    assert survivor.json("status", where=where)[0]["holder"] is None
    assert holder.carry_on(survivor).write(model.put_app(1, 2)).code in (rpc.FENCED, rpc.OUTCOME_UNKNOWN)
    assert grants(survivor) == {"admin": "admin", survivor.name: "member"}

    members.serve(leader)
    survivor.put("app", app(2))
    assert "leader" not in roles(leader).values() and roles(survivor) == {survivor.name: "leader"}
    leader.kill()
    members.grow(3)
    assert members.digest() and members[2].ids("apps") == [FIRST, SECOND]
