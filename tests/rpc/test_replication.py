"""What the members of a cluster must agree on beside the records, and how they meet a disk that hangs."""

import itertools
import time

import model
import protocol_pb2 as rpc
from harness import BUILD, RELEASE, app, wait_for
from members import Members


def test_a_repeat_at_the_next_leader_gets_the_first_answer_and_changes_nothing(members):
    leader = members.leader()
    connection = leader.connect()
    claim = connection.numbered(claim=rpc.Claim(name=b"holder"))
    first = connection.exchange(claim)
    leader.kill()
    connection = connection.carry_on(members.settle())
    assert connection.exchange(claim).generation == first.generation == connection.call(status={}).status.generation


def test_a_follower_answers_no_read_and_names_the_leader(members):
    leader, follower = members.leader(), members.followers()[0]
    for call in ("status", "load", "renew", "enrol"):
        reply = follower.connect().call(**{call: {}})
        assert (reply.code, reply.redirect.leader, reply.redirect.in_doubt) == (rpc.UNAVAILABLE, leader.url, False)


def test_a_quota_and_a_quarantine_reach_every_member_and_a_later_one(members):
    leader = members.leader()
    leader.put("app", app(1), app(2))
    leader.run("quarantine", app(1)["id"])
    leader.stop()
    members.serve(leader, "--quota", "5M")
    members.settle().run("cluster", "lead", leader.name)
    newcomer = members.add()
    members.settle().run("cluster", "lead", newcomer.name)
    assert newcomer.connect().call(status={}).status.quota_bytes == 5 << 20
    assert members.digest()
    newcomer.run("quarantine", "restore", app(1)["id"])
    assert len(newcomer.json("list", "apps")) == 2 and members.digest()


def test_a_member_that_starts_its_copy_again_takes_no_further_snapshot(members):
    text = members.credentials("member", "spare").read_text()
    connection = members.leader().connect()
    connection.secret = text.split("secret: ")[1].split()[0].encode()
    assert all(connection.call(client=7, open_snapshot={}).snapshot.state for _ in range(20))
    assert not members.leader().connect().call(open_snapshot={}).snapshot.state


def test_two_members_that_fall_behind_in_turn_outlive_the_leader(tmp_path):
    with Members(tmp_path, program=RELEASE, journal="16K") as members:
        leader, (first, second) = members.leader(), members.followers()
        connection, numbers = leader.connect(), itertools.count(1)

        def outrun(member):
            member.kill()
            for _ in range(40):
                assert connection.write(model.put_app(1, next(numbers), bytes(400_000))).code == rpc.OK
            members.serve(member)

        while connection.call(open_snapshot={}).code == rpc.OK:
            pass  # Now no copy can begin.
        outrun(first)
        wait_for(lambda: leader.roster()[first.name]["condition"] == "copying", "the first to need a copy")
        outrun(second)
        time.sleep(1.5)
        assert leader.roster()[second.name]["condition"] == "fit" and leader.roster()[second.name]["lag"] >= 40
        leader.kill()
        assert len(members.settle().connect().load()) == 80


def hang_next_flush(members, member, seconds):
    flag = member.folder / "hang"
    member.stop()
    shim = {"LD_PRELOAD": BUILD / "shim.so", "SHIM_DATA": member.data, "SHIM_FAULT": f"stall {seconds} {flag}"}
    members.serve(member, env=shim)
    members.settle()
    return flag


def await_commits():
    """So that the next flush is the log's."""
    time.sleep(0.6)


def test_a_leader_whose_disk_hangs_gives_way(tmp_path):
    with Members(tmp_path, program=RELEASE) as members:
        flag = hang_next_flush(members, slow := members[0], 600)
        members.leader().run("cluster", "lead", slow.name)
        where = members.where("writer")
        await_commits()
        flag.touch()
        members[1].put("app", app(1), where=where)
        assert members.leader(among=members[1:]) is not slow
        slow.kill()


def test_a_leader_whose_followers_flush_nothing_acknowledges_nothing_and_still_answers(tmp_path):
    with Members(tmp_path, program=RELEASE) as members:
        leader = members.leader()
        flags = [hang_next_flush(members, follower, 8) for follower in members.followers()]
        connection = leader.connect()
        write = connection.numbered(write=rpc.Write(changes=[model.put_app(1, 1)]))
        await_commits()
        for flag in flags:
            flag.touch()
        reply = connection.exchange(write)
        assert (reply.code, reply.redirect.in_doubt) == (rpc.UNAVAILABLE, True)
        assert connection.call(members={}).members.leader
        wait_for(lambda: connection.exchange(write).code == rpc.OK, "the disks")
        assert len(connection.load()) == 1 and members.digest()
