"""libbobbin through a change of leader, against real members."""

import signal
import subprocess
import time
from contextlib import contextmanager

import protocol_pb2 as rpc
import pytest
from cluster import configure
from harness import BUILD, RELEASE, ROOT, TSAN, wait_for
from members import Members


@pytest.fixture
def members(tmp_path):
    with Members(tmp_path) as made:
        yield made


@contextmanager
def running(program, *arguments, output):
    with open(output, "w") as file:
        process = subprocess.Popen([BUILD / program, *arguments], stdin=subprocess.PIPE, stdout=file)
    with process:
        try:
            yield process
        finally:
            process.kill()


def leader_and_others(members):
    leader = members.leader()
    return leader, [member for member in members if member is not leader]


def send(number, *members):
    for member in members:
        member.server.send_signal(number)


def wait_for_writes(holder, member):
    def apps():
        assert holder.poll() is None
        return member.status()["records"]["apps"]

    before = apps()
    wait_for(lambda: apps() > before + 2000, "the holder to write on")


def assert_told_the_truth(holder, outcomes, stored):
    """Call it after a rival's claim. Each write that is stored was acknowledged, and each other was fenced."""
    assert holder.wait(timeout=60) == 0
    codes = [int(line) for line in outcomes.read_text().split()]
    assert codes == [rpc.OK] * len(stored) + [rpc.FENCED] * (len(codes) - len(stored))
    assert set(stored) == {f"application_1_{number:04}" for number in range(len(stored))}


def test_a_holder_writes_on_when_its_leader_is_killed_or_paused(members, tmp_path):
    outcomes = tmp_path / "outcomes"
    with running("asan/holder", members.urls(), members.credentials("writer"), output=outcomes) as holder:
        wait_for_writes(holder, leader := members.leader())
        claim = leader.status()["holder"]
        assert claim["name"] == "A" and claim["live"]

        leader.kill()
        wait_for_writes(holder, members.leader())
        members.serve(leader)

        leader, others = leader_and_others(members)
        send(signal.SIGSTOP, leader)
        wait_for_writes(holder, successor := members.leader(among=others))
        send(signal.SIGCONT, leader)

        assert successor.status()["holder"] == claim
        (rival := members.leader().connect()).claim("B")
        assert_told_the_truth(holder, outcomes, rival.load())
    assert members.digest()


def test_a_write_whose_reply_died_with_the_leader_is_not_made_again(members, tmp_path):
    """Made again, it would be fenced. The holder comes in through a follower's directory."""
    outcomes = tmp_path / "outcomes"
    leader, others = leader_and_others(members)
    with running("asan/holder", others[0].data, output=outcomes) as holder:
        wait_for_writes(holder, leader)
        send(signal.SIGSTOP, *others)
        time.sleep(0.2)  # The write reaches their sockets, and cannot be acknowledged.
        holder.send_signal(signal.SIGSTOP)
        leader.kill()
        send(signal.SIGCONT, *others)
        (rival := members.leader().connect()).claim("B")
        holder.send_signal(signal.SIGCONT)
        assert_told_the_truth(holder, outcomes, rival.load())


def test_the_next_leaders_scheduler_keeps_what_is_running(tmp_path):
    output = tmp_path / "output"
    members = Members(tmp_path)
    members.options = configure(members, {"root.queues": "default", "root.default.capacity": 100})

    def printed(start):
        assert tenant.poll() is None
        return [line for line in output.read_text().splitlines() if line.startswith(start)]

    with members, running("asan/tenant", members.urls(), members.credentials("writer"), output=output) as tenant:
        wait_for(lambda: len(printed("container")) == 4, "the tasks to start")
        members.leader().kill()
        wait_for(lambda: len(printed("node")) > 1 and len(printed("master")) > 1, "both to register again")
        kept = members.leader().json("list", "containers")
        assert sorted(container["id"] for container in kept) == sorted(printed("container"))
        tenant.stdin.close()
        assert tenant.wait(timeout=60) == 0
        (attempt,) = members.leader().json("list", "attempts")
        assert attempt["final_application_status"] == "APP_SUCCEEDED"


def test_members_and_clients_have_no_data_race_through_a_kill_and_a_join(tmp_path):
    output = tmp_path / "output"
    with Members(tmp_path, program=TSAN) as members:
        leader = members.leader()
        with running("tsan/stress", members.urls(), members.credentials("writer"), output=output) as stress:
            wait_for(lambda: leader.status()["records"]["apps"] > 200, "the clients to write")
            leader.kill()
            members.add(replacing=leader)
            assert stress.wait(timeout=300) == 0
        assert int(output.read_text()) == members.leader().status()["records"]["apps"] == 2400
        assert members.digest()


def test_the_demo_writes_on_without_its_leader():
    shown = subprocess.check_output([ROOT / "tools/setup/demo-cluster", RELEASE], text=True, stderr=subprocess.STDOUT)
    after = shown.split("kill -9")[1]
    assert "unreachable" in after and "before the kill" in after and "after the kill" in after
    assert "All agree" in after
