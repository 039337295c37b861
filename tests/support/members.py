"""A cluster of real servers."""

import itertools
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import ASAN, RELEASE, Store, app, wait_for

NAMES = "abcdefgh"
PEER_PORT, CLIENT_PORT = 7401, 7400
clusters_made = itertools.count()


def loopback_hosts():
    """Addresses of this process alone, so that a member's ports are still free when it starts again."""
    block = f"127.{os.getpid() // 256 % 254 + 1}.{os.getpid() % 256}"
    first = next(clusters_made) % (248 // len(NAMES)) * len(NAMES) + 1
    return [f"{block}.{first + i}" for i in range(len(NAMES))]


def is_fit_voter(line):
    """Only under a leader is the lag known."""
    return line and line["condition"] == "fit" and line["role"] != "joining" and line["lag"] is not None


class Member(Store):
    def __init__(self, folder, name, host, program, prefix):
        folder.mkdir()
        super().__init__(folder, program, journal=None, prefix=prefix)
        self.name, self.host = name, host
        self.peer, self.url = f"{host}:{PEER_PORT}", f"tls+tcp://{host}:{CLIENT_PORT}"
        self.addresses = ("--peer", self.peer, "--url", self.url)

    def roster(self):
        """What `bobbin cluster` says here, by name; nothing if it fails."""
        lines = self.run("cluster", "--json", "--timeout", "3", status=None).stdout.splitlines()
        return {line["name"]: line for line in map(json.loads, lines)}


class Members:
    """Makes and serves `count` members. Use it in a `with`, which ends their servers.

    `hosts` and `prefixes` have an item for each member that will ever be made. A prefix, such as `ip netns exec a`,
    goes in front of each of its commands. `options` and `env` are for `serve`.
    """

    def __init__(self, folder, count=3, program=ASAN, journal="256K", hosts=None, prefixes=None, options=(), env=None):
        self.folder, self.count, self.program, self.journal = folder, count, program, journal
        self.hosts, self.prefixes = hosts or loopback_hosts(), prefixes or itertools.repeat(())
        self.places = zip(itertools.chain(NAMES, map(str, itertools.count())), self.hosts, self.prefixes, strict=False)
        self.options, self.env = options, env
        self.made, self.members = [], []

    def __enter__(self):
        try:
            self.grow(self.count)
        except BaseException as failure:
            self.__exit__(failure)
            raise
        return self

    def __exit__(self, failure, *_):
        running = [member for member in self.made if member.server]
        try:
            for member in () if failure else running:
                member.server.terminate()
            for member in () if failure else running:
                assert member.wait() == 0, member.log()
        finally:
            for member in running:
                if member.server:
                    member.kill()

    def __iter__(self):
        return iter(self.members)

    def __getitem__(self, index):
        return self.members[index]

    def new(self, like=None):
        """A place for a member, with no store yet. It has the name and addresses of `like`, or else new ones."""
        name, host, prefix = (like.name, like.host, like.prefix) if like else next(self.places)
        self.made.append(Member(self.folder / f"{name}-{len(self.made)}", name, host, self.program, prefix))
        return self.made[-1]

    def serve(self, member, *options, **settings):
        assert member.start(*self.options, *options, **{"env": self.env, **settings}), member.log()
        return member

    def found(self, member=None):
        """From a member that has a stopped store, or else from a new one."""
        if member is None:
            (member := self.new()).run("init", "--journal", self.journal)
        member.run("cluster", "init", "--name", member.name, *member.addresses)
        self.members = [member]
        return self.serve(member)

    def credentials(self, role, name=None):
        path = self.folder / f"{name or role}.credentials"
        if not path.exists():
            self.leader().run("credentials", "--role", role, "--name", name or role, "--output", path)
        return path

    def joining(self, member):
        """The options of `cluster add` and `cluster replace`, but for --data."""
        credentials = self.credentials("member", member.name)
        return "--server", self.leader().url, "--credentials", credentials, "--journal", self.journal, *member.addresses

    def add(self, member=None, replacing=None):
        """Serves it too, but does not wait for its vote."""
        member = member or self.new()
        member.run("cluster", *(("replace", replacing.name) if replacing else ("add",)), *self.joining(member))
        self.members = [other for other in self if other is not replacing] + [member]
        return self.serve(member)

    def remove(self, member):
        self.leader().run("cluster", "remove", member.name)
        self.members.remove(member)
        (self.folder / f"{member.name}.credentials").unlink(missing_ok=True)
        if member.server:
            member.kill()

    def grow(self, count):
        while len(self.members) < count:
            self.add() if self.members else self.found()
        return self.settle() if self.members else None

    def running(self):
        return [member for member in self if member.server and member.server.poll() is None]

    def urls(self):
        return ",".join(member.url for member in self)

    def where(self, role="admin"):
        """For Store.run: the options that reach the cluster as a client does."""
        return "--server", self.urls(), "--credentials", self.credentials(role)

    def leader(self, among=None, seconds=30):
        """Waits for one. Leave paused members out of `among`, since asking one takes until the timeout."""

        def find():
            members = among or self.running()
            for asked in members:
                roster = asked.roster()
                for member in members:
                    if roster.get(member.name, {}).get("role") == "leader":
                        return member
            return None

        return wait_for(find, "a leader", seconds)

    def followers(self):
        leader = self.leader()
        return [member for member in self if member is not leader]

    def settle(self, seconds=30):
        """Waits until every running member is fit, votes and has caught up, and gives the leader.

        Under writes a follower always lags, so it need only reach where the log ended when all were first seen fit.
        """
        goals = {}

        def settled():
            roster = (leader := self.leader()).roster()
            lines = [roster.get(member.name) for member in self.running()]
            if not all(map(is_fit_voter, lines)):
                return None
            goal = goals.setdefault(leader.name, max(line["applied"] + line["lag"] for line in lines))
            return all(line["applied"] >= goal for line in lines) and leader

        return wait_for(settled, "the members to catch up", seconds)

    def digest(self):
        """The one that they all have."""
        (digest,) = {line["digest"] for line in self.settle().json("cluster", "compare")}
        return digest


class Writes:
    """Puts one app after another from outside. Use it in a `with`, which fails if a put did, or is lost."""

    def __init__(self, members):
        self.client, self.where = Store(members.folder, RELEASE, journal=None), members.where("writer")
        self.count, self.stopping = 0, threading.Event()

    def __enter__(self):
        self.work = ThreadPoolExecutor(1).submit(self.write)
        return self

    def __exit__(self, failure, *_):
        self.stopping.set()
        self.work.result()
        assert failure or len(self.client.json("list", "apps", where=self.where)) == self.count > 0

    def write(self):
        while not self.stopping.is_set():
            self.client.put("app", app(self.count + 1), where=self.where)
            self.count += 1

    def await_more(self):
        enough = self.count + 2
        wait_for(lambda: self.count >= enough or self.work.done(), "a write")
