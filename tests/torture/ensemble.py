"""A cluster whose members each have a host of the test's network, and a small disk of their own."""

import contextlib
import shutil
import signal
import time
from datetime import UTC, datetime

import protocol_pb2 as rpc
from disk import Disk
from harness import wait_for
from members import Members
from network import HOSTS, Network, address, on_host, shell
from scenario import read_image, read_trace, shimming, write_image

OPTIONS = "--lease", "1", "--reserve", "1M"
PATIENCE_S = 1.5


class Ensemble(Members):
    """With `traced`, the shim follows each server, so that its power can be cut."""

    def __init__(self, folder, count, program, journal, traced=False, options=OPTIONS):
        super().__init__(folder, count, program, journal, list(map(address, HOSTS)), map(on_host, HOSTS), options)
        self.network, self.traced = Network(), traced
        self.paused, self.leaving, self.images = set(), set(), {}

    def note(self, text):
        """For whoever must explain a failure: the clocks are those of the logs and of the history."""
        with open(self.folder / "events.log", "a") as events:
            print(f"{datetime.now(UTC):%FT%T.%f}"[:-3] + "Z", time.monotonic_ns(), text, file=events)

    def new(self, like=None):
        """Once the hosts are used up, it takes over that of a former member."""
        if like is None and len({member.host for member in self.made}) == len(HOSTS):
            like = next(former for former in self.made if all(former.host != member.host for member in self))
        member = super().new(like)
        member.number = next(host for host in HOSTS if address(host) == member.host)
        member.data = member.folder / "disk/data"
        shell(f"mount --mkdir -t tmpfs -o size=48m none '{member.data.parent}'")
        return member

    def found(self):
        founder = super().found()
        shutil.copy(founder.data / "member.credentials", self.folder / f"{founder.name}.credentials")
        return founder

    def serve(self, member):
        with contextlib.suppress(FileNotFoundError), open(member.folder / "earlier.log", "a") as earlier:
            earlier.write(member.log())
        if not self.traced:
            return super().serve(member)
        self.images[member] = read_image(member.data)
        self.trace(member).write_bytes(b"")
        return super().serve(member, env=shimming(member, TRACE=self.trace(member)))

    def trace(self, member):
        return member.folder / "trace"

    def awake(self):
        self.check_exits()
        return [member for member in self if member.server and member not in self.paused]

    def targets(self):
        """One that is being removed may end at any moment, so it is left alone."""
        return [member for member in self.awake() if member not in self.leaving]

    def check_exits(self):
        for member in self.made:
            if member.server and member.server.poll() is not None:
                expected = member in self.leaving and "removed" in member.log().splitlines()[-1]
                assert expected, f"{member.name} ended with {member.server.returncode}:\n{member.log()[-3000:]}"

    def ask(self, member, **call):
        """Through its local socket. One that says nothing in time is unavailable."""
        with contextlib.suppress(OSError), contextlib.closing(member.connect()) as connection:
            connection.stream.settimeout(PATIENCE_S)
            return connection.call(**call)
        return rpc.Reply(code=rpc.UNAVAILABLE)

    def view(self):
        """The leader and its account of the members, if a majority has just confirmed one."""
        for member in self.awake():
            seen = self.ask(member, members={}).members
            if seen.leader == seen.answering != 0 and self.ask(member, status={}).code == rpc.OK:
                return member, seen
        return None

    def leader(self):
        return wait_for(self.view, "a leader")[0]

    def term(self):
        return wait_for(self.view, "a leader")[1].term

    def condition(self, member, leader):
        seen = self.ask(leader, members={}).members
        return next((each.condition for each in seen.members if each.name == member.name), None)

    def settle(self, seconds=30):
        """Waits until every member is fit, votes and has all that was committed at the start, and gives the leader."""
        committed = wait_for(self.view, "a leader")[1].committed

        def settled():
            time.sleep(0.02)
            leader, seen = self.view() or (None, rpc.Members())
            good = [m.name for m in seen.members if m.voter and m.condition == m.FIT and m.applied >= committed]
            return sorted(good) == sorted(member.name for member in self) and leader

        return wait_for(settled, "the members to catch up", seconds)

    def write(self, *changes):
        """One try, under the generation of the moment, so that it cannot end a claim. None if no leader answers."""
        for leader, _ in filter(None, [self.view()]):
            with contextlib.suppress(OSError), contextlib.closing(leader.connect()) as connection:
                connection.stream.settimeout(PATIENCE_S)
                connection.generation = connection.call(status={}).status.generation
                if connection.generation and (reply := connection.write(*changes)).code != rpc.UNAVAILABLE:
                    return reply
        return None

    def kill(self, members):
        """All at one instant."""
        self.check_exits()
        for member in members:
            member.server.kill()
        for member in members:
            assert member.wait() == -signal.SIGKILL, f"{member.name} ended by itself:\n{member.log()[-3000:]}"

    @contextlib.contextmanager
    def pausing(self, member):
        self.paused.add(member)
        member.server.send_signal(signal.SIGSTOP)
        yield
        member.server.send_signal(signal.SIGCONT)
        self.paused.remove(member)

    @contextlib.contextmanager
    def killing(self, member):
        self.kill([member])
        yield
        self.serve(member)

    def forget(self, member):
        """Its credentials have been revoked."""
        self.members = [other for other in self if other is not member]
        (self.folder / f"{member.name}.credentials").unlink(missing_ok=True)

    def lose_unflushed_writes(self, member, random):
        disk = Disk(self.images[member])
        for event in read_trace(self.trace(member)):
            disk.apply(event)
        write_image(member.data, disk.image(random))

    def retire(self, member):
        """Ends the server of a former member, unless it has done so itself, and frees its disk."""
        self.check_exits()
        if member.server:
            member.kill()
        write_image(member.data, None)
        self.trace(member).unlink(missing_ok=True)
