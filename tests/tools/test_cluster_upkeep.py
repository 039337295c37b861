"""The other commands, and the rest of an operator's life, on a cluster."""

import shutil
import socket
import ssl
from random import Random

import model
import protocol_pb2 as rpc
import pytest
from harness import Store, app, wait_for
from members import PEER_PORT, Members, Writes
from migration import lines, tree
from test_backup import assert_ahead, flip, set_counters

FIRST, SECOND = app(1)["id"], app(2)["id"]
MARKER = Random(1).randbytes(300)  # It cannot be compressed, so it shows in the files.


def test_restarting_each_member_in_turn_fails_no_write(members):
    with Writes(members) as writes:
        for member in members:
            member.stop()
            writes.await_more()
            members.serve(member)
            members.settle()
        assert members.digest()


def test_compact_and_verify_go_through_every_member_and_the_leader_last(members):
    leader, followers = members.leader(), members.followers()
    order, connection = [member.name for member in (*followers, leader)], leader.connect()
    assert connection.write(model.put_app(1, 1, MARKER), model.put_app(1, 2)).code == rpc.OK
    members.settle()
    assert all(MARKER in b"".join(tree(member.data).values()) for member in members)
    assert connection.write(model.remove(FIRST)).code == rpc.OK
    assert [line["member"] for line in followers[0].json("compact")] == order
    assert not any(MARKER in b"".join(tree(member.data).values()) for member in members)
    assert leader.json("verify", where=members.where()) == [{"verified": 1, "problems": 0, "member": n} for n in order]

    followers[0].stop()
    result = leader.run("verify", status=1)
    assert [line.split(":")[0] for line in result.stdout.decode().splitlines()] == order[1:]
    assert f"{order[0]}: connect to" in result.stderr.decode() and b"1 of 3" in result.stderr
    leader.stop()
    wait_for(lambda: b"there is no leader" in followers[1].run("cluster").stderr, "the leader to be missed")
    assert f"{order[1]}: Checked 1 record" in leader.run("verify", where=members.where(), status=1).stdout.decode()


def test_a_damaged_member_copies_its_peers_and_sets_nothing_aside(members):
    leader, damaged = members.leader(), members.followers()[0]
    assert leader.connect().write(model.put_app(1, 1, MARKER)).code == rpc.OK
    whole = leader.run("get", FIRST, "--raw").stdout
    members.settle()
    damaged.stop()
    flip(damaged.data / "data.mdb", MARKER)
    assert FIRST in damaged.run("verify", status=1).stdout.decode()
    members.serve(damaged)
    wait_for(lambda: leader.run("verify", status=None).returncode == 0, "the member to be mended")
    assert members.digest()
    leader.run("cluster", "lead", damaged.name)
    assert damaged.run("get", FIRST, "--raw").stdout == whole
    assert damaged.json("quarantine", "list") == [] and damaged.status()["alarms"] == []


def test_damage_that_keeps_the_second_member_from_joining_is_named_with_the_way_out(tmp_path):
    with Members(tmp_path, count=1) as members:
        assert (first := members[0]).connect().write(model.put_app(1, 1, MARKER), model.put_app(1, 2)).code == rpc.OK
        (second := members.new()).run("cluster", "add", *members.joining(second))
        first.stop()
        flip(first.data / "data.mdb", MARKER)
        members.serve(first)
        members.members.append(members.serve(second))
        wait_for(lambda: "cluster remove" in second.log(), "the copy to fail")
        assert f"{FIRST} is damaged on the member a, and no other" in first.error("list", "apps")
        members.remove(second)
        first.run("remove", FIRST)
        members.add()
        assert first.roster()["a"]["condition"] == "fit"
        assert members.digest() and first.ids("apps") == [SECOND]


def test_new_keys_shut_out_all_that_the_old_ones_let_in(tmp_path):
    with Members(tmp_path, count=2) as members:
        first, second = members
        first.put("app", app(1))
        stolen = shutil.copytree(second.data, tmp_path / "stolen", ignore=shutil.ignore_patterns("*.sock", "log"))
        members.remove(second)
        first.stop()
        first.run("cluster", "dissolve")
        for name in ("authority.pem", "grants"):
            (first.data / name).unlink()
        members.found(first)
        members.add()
        assert members.digest() and first.ids("apps") == [FIRST]
        assert (first.data / "authority.pem").read_bytes() != (stolen / "authority.pem").read_bytes()
        first.error("list", "apps", where=("--server", first.url, "--credentials", stolen / "member.credentials"))


def test_credentials_hold_on_the_next_leader_and_only_members_reach_the_peer_port(members, tmp_path_factory):
    leader, kept, revoked = members.leader(), members.where("writer"), members.where("reader")
    leader.run("credentials", "--revoke", "reader")
    leader.kill()
    leader.put("app", app(1), where=kept)
    assert "revoked" in leader.error("list", "apps", where=revoked)

    def is_admitted(shown):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.load_verify_locations(kept[-1])
        if shown:
            context.load_cert_chain(shown)
        try:
            with context.wrap_socket(socket.create_connection((members.leader().host, PEER_PORT))) as stream:
                stream.settimeout(0.5)
                return stream.recv(1) != b""
        except OSError as failure:
            return isinstance(failure, TimeoutError)

    foreign = Store(tmp_path_factory.mktemp("foreign")).credentials("member")
    assert is_admitted(leader.data / "member.credentials")
    assert not any(map(is_admitted, (None, members.credentials("admin"), foreign)))


def test_a_stopped_member_allows_upkeep_but_no_stale_read_and_no_write(tmp_path):
    with Members(tmp_path, count=1) as members:
        (member := members[0]).put("app", app(1))
        member.stop()
        for arguments in [
            ("list", "apps"),
            ("get", FIRST),
            ("remove", FIRST),
            ("backup", tmp_path / "b"),
            ("credentials",),
        ]:
            assert "bobbin serve" in member.error(*arguments)
        assert "cluster init" in member.error("import", "jsonl:-", stdin=lines([app(2)]))
        for name in ("member.credentials", "log/00000000000000000001"):
            assert "part of a store" in member.error("backup", member.data / name, "--force")
        assert member.status().items() >= {"live_apps": 1, "serving": False, "member": "a", "leader": None}.items()
        member.run("verify")
        assert b"compact while it runs" in member.run("compact").stderr
        assert members.serve(member).ids("apps") == [FIRST]


def test_a_backup_restores_onto_a_member_as_a_single_store_that_grows_again(members):
    leader, (member, other) = members.leader(), members.followers()
    where, backup = members.where(), members.folder / "backup"
    leader.put("app", app(1))
    member.run("backup", backup)
    leader.put("app", app(2))
    other.kill()
    set_counters(leader, 5000, 9_000_000)
    leader.kill()
    member.kill()

    assert "`bobbin cluster init`" in member.run("restore", backup).stderr.decode()
    assert not {"log", "member.credentials"} & {path.name for path in member.data.iterdir()}
    assert member.ids("apps") == [FIRST]
    assert_ahead(member, 5000, 9_000_000)

    old = members.new(like=member)
    old.data.mkdir()
    for kept in member.data.glob("*.replaced-1"):
        kept.rename(old.data / kept.stem)
    assert len(old.roster()) == 3

    members.found(member)
    members.add(members.new(like=other))
    assert members.digest() and member.json("list", "apps", where=where)[0]["id"] == FIRST


@pytest.mark.parametrize("has_log", [True, False])
def test_a_repaired_member_is_a_single_store(tmp_path, has_log):
    with Members(tmp_path, count=1) as members:
        set_counters(member := members[0], 7, 70)
        member.stop()
        members.serve(member).put("app", app(1))
        member.kill()
        if not has_log:
            shutil.rmtree(member.data / "log")
        before, repaired = tree(member.data), members.new()
        result = member.run("repair", "--output", repaired.data)
        assert b"cluster replace" in result.stderr and b"Nothing was lost" not in result.stdout
        assert tree(member.data) == before and "single server" in repaired.error("cluster")
        assert_ahead(repaired, 7, 70)
        assert not has_log or repaired.ids("apps") == [FIRST]
