"""Whatever fails while a store joins or leaves a cluster, it ends as it was, or complete, or waiting for a repeat."""

import functools
import time
from random import Random

import model
import protocol_pb2 as rpc
import pytest
from effort import effort, on_all_cores
from harness import RELEASE, app
from members import Members
from scenario import COUNTED, read_image, write_image
from test_restore import FAULTS, images, traced

IDS = [app(1)["id"], app(2)["id"]]


class Change:
    """A subclass sets `command` and `member`, whose store it changes, and checks what a fault has left of that."""

    def __init__(self, members):
        self.members, self.member = members, members.new()
        self.member.run("init", "--journal", members.journal)
        members.serve(self.member).put("app", app(1))  # Without a server, every image would hold the default reserve.
        self.member.credentials("reader")
        self.member.stop()

    def write_to_the_log(self):
        """The second app is not committed to the tables."""
        self.holder = self.members.found(self.member).connect()
        self.members.leader()
        self.holder.claim("rm1")
        assert self.holder.write(model.put_app(1, 2)).code == rpc.OK
        self.member.kill()

    def check_message(self, message):
        assert any(cause in message for cause in ("Input/output error", "No space left")), message

    def assert_own_credentials_work(self):
        own = ("--server", self.member.url, "--credentials", self.member.data / "member.credentials")
        self.member.run("status", where=own)

    def repeat(self):
        self.member.run(*self.command)

    def served_ids(self):
        assert self.member.start(*self.members.options), self.member.log()
        return [
            line["id"] for line in self.member.json("list", "apps", "--credentials", self.member.credentials("reader"))
        ]

    def refuses_to_serve(self):
        started = self.member.start(*self.members.options)
        self.member.kill()
        assert started or "again" in self.member.log(), self.member.log()
        return not started


class Init(Change):
    def __init__(self, members):
        super().__init__(members)
        self.command = ("cluster", "init", "--name", "a", *self.member.addresses)

    def check(self, succeeded):
        if not self.member.roster():
            assert not succeeded and self.member.ids("apps") == IDS[:1]
            self.repeat()
        assert self.served_ids() == IDS[:1]
        self.assert_own_credentials_work()


class Add(Change):
    def __init__(self, members):
        super().__init__(members)
        self.first, self.member = members.found(self.member), members.new()
        self.command = ("cluster", "add", *members.joining(self.member))

    def check_message(self, message):
        super().check_message(message)
        assert ("half added" in message) == ("b" in self.first.roster())

    def check(self, succeeded):
        """It is not served, since a vote would make the next image an older copy of a member."""
        if not (self.member.data / "data.mdb").exists():
            assert not succeeded
            self.member.run(
                "cluster", *(("replace", "b") if "b" in self.first.roster() else ("add",)), *self.command[2:]
            )
        files = read_image(self.member.data)
        assert files["authority.pem"] == (self.first.data / "authority.pem").read_bytes()
        assert files["member.credentials"] == self.members.credentials("member", "b").read_bytes()
        assert self.member.roster()["b"]["log_end"] == {"term": 0, "index": 0}


class Recover(Change):
    command = ("cluster", "recover", "--force")

    def __init__(self, members):
        self.started = time.time()  # Each recovery adds 1,000 to the epoch, and the log's age in minutes.
        super().__init__(members)
        self.write_to_the_log()
        self.old_id = self.member.roster()["a"]["id"]

    def check(self, succeeded):
        if self.member.roster().get("a", {}).get("id") == self.old_id:
            assert not succeeded
            if not self.refuses_to_serve():
                assert self.served_ids() == IDS and self.member.status()["holder"]["name"] == "rm1"
                self.member.kill()
            self.repeat()
        assert self.served_ids() == IDS and self.member.status()["holder"] is None
        leaps, minutes = divmod(int(self.member.json("get", "epoch")[0]["epoch"]), 1000)
        assert leaps in (1, 2) and minutes <= leaps * (time.time() - self.started) / 60
        self.assert_own_credentials_work()


class Dissolve(Change):
    command = ("cluster", "dissolve")

    def __init__(self, members):
        super().__init__(members)
        self.write_to_the_log()

    def check(self, succeeded):
        if self.member.roster():
            assert not succeeded
            self.refuses_to_serve()
            self.repeat()
        assert self.served_ids() == IDS and "single server" in self.member.error("cluster")
        assert self.holder.carry_on(self.member).write(model.put_app(1, 3)).code == rpc.OK


def spoil(kind, folder, case):
    fault, number = case
    with Members(folder, 0, RELEASE, journal="16K", options=("--reserve", "256K")) as members:
        change = kind(members)
        member = change.member
        before = read_image(member.data) if member.data.exists() else None
        result, events = traced(member, *change.command, AT=str(number), FAULT=fault)
        assert result.returncode in ((0, 1, -9) if number else (0,)), result.stderr
        if result.returncode == 1:
            change.check_message(result.stderr.decode())
        drawn = list(images(before, events, effort(0, 0.02) if number else effort(0.1, 10)))
        for image, is_last in [(read_image(member.data), True), *drawn]:
            write_image(member.data, image)
            change.check(is_last and result.returncode == 0)
            if member.server:
                member.kill()
    return [event.operation for event in events if event.operation in COUNTED], len(drawn)


@pytest.mark.parametrize("kind", [Init, Add, Recover, Dissolve])
def test_no_fault_or_power_cut_leaves_half_of_it(report, kind):
    ((operations, cuts),) = on_all_cores(functools.partial(spoil, kind), [("", 0)])
    cases = [
        (fault, number)
        for fault in FAULTS
        for number, operation in enumerate(operations, 1)
        if fault != "short" or operation == "write"  # On any other it is just EIO again.
    ]
    cases = effort(Random(1).sample(cases, 2), cases)
    cuts += sum(drawn for _, drawn in on_all_cores(functools.partial(spoil, kind), cases))
    report(f"cluster {kind.__name__.lower()}: {len(cases)} faults in {len(operations)} operations, {cuts} power cuts")


def kill_restore(folder, number):
    with Members(folder, 1, RELEASE, journal="16K", options=("--reserve", "256K")) as members:
        (member := members[0]).run("backup", folder / "backup")
        member.put("app", app(1))
        member.kill()
        _, events = traced(member, "restore", folder / "backup", AT=str(number), FAULT="kill")
        if member.roster():
            assert number and members.serve(member).ids("apps") == IDS[:1]
        else:
            names = {path.name for path in member.data.iterdir()}
            assert member.ids("apps") == [] and not names & {"log", "member.credentials"} and "log.replaced-1" in names
    return sum(event.operation in COUNTED for event in events)


def test_a_restore_that_is_killed_leaves_the_member_or_a_single_store():
    (operations,) = on_all_cores(kill_restore, [0])
    on_all_cores(kill_restore, range(operations, 0, -effort(4, 1)))
