"""Hosts in network namespaces, joined by a router that drops what it is told to.

All of it lives inside one outer set of namespaces, so no process, mount or address reaches the machine or outlives
the test. The test itself runs on the router, and reaches every host whatever is cut.
"""

import contextlib
import os
import pickle
import subprocess
import sys
from pathlib import Path

UNSHARE = "unshare --map-root-user --net --mount --pid --fork --kill-child --mount-proc".split()
HOSTS = range(1, 7)


def isolated(function, folder, *arguments):
    """Returns function(folder, *arguments), called in such namespaces."""
    folder.mkdir(exist_ok=True)
    (folder / "call").write_bytes(pickle.dumps((function, arguments)))
    environment = {**os.environ, "PYTHONPATH": ":".join(sys.path), "PATH": os.environ["PATH"] + ":/usr/sbin"}
    ended = subprocess.run([*UNSHARE, sys.executable, __file__, folder], env=environment, stderr=subprocess.PIPE)
    assert ended.returncode == 0, f"{ended.stderr.decode()}The logs are in {folder}"
    return pickle.loads((folder / "result").read_bytes())


def shell(script):
    subprocess.run(["sh", "-ec", script], check=True)


def address(host):
    return f"10.0.{host}.2"


def on_host(host):
    """What goes before a command."""
    return ["nsenter", f"--net=/run/netns/{host}"]


def between(sources, destinations):
    sources, destinations = (",".join(map(address, hosts)) for hosts in (sources, destinations))
    return f"ip saddr {{{sources}}} ip daddr {{{destinations}}}"


class Network:
    def __init__(self):
        self.rules = []
        shell("mount -t tmpfs none /run; ip link set lo up; echo 1 >/proc/sys/net/ipv4/ip_forward")
        for host in HOSTS:
            shell(f"""
                ip netns add {host}
                ip link add to{host} up type veth peer name out netns /run/netns/{host}
                ip address add 10.0.{host}.1/24 dev to{host}
                {" ".join(on_host(host))} sh -ec 'ip link set lo up; ip link set out up
                    ip address add {address(host)}/24 dev out; ip route add default via 10.0.{host}.1'""")

    def enforce(self):
        chain = "\n".join(["type filter hook forward priority 0", *self.rules])
        script = f"flush ruleset\ntable ip faults {{\nchain forward {{\n{chain}\n}}\n}}\n"
        subprocess.run(["nft", "--file", "-"], input=script, text=True, check=True)

    @contextlib.contextmanager
    def applying(self, *rules):
        """Rules in nftables' words, for a while."""
        self.rules += rules
        self.enforce()
        yield
        for rule in rules:
            self.rules.remove(rule)
        self.enforce()

    def cutting(self, some, others, verdict="drop"):
        return self.applying(f"{between(some, others)} {verdict}", f"{between(others, some)} {verdict}")

    def isolating(self, *hosts, verdict="drop"):
        return self.cutting(hosts, set(HOSTS) - set(hosts), verdict)


if __name__ == "__main__":
    place = Path(sys.argv[1])
    called, given = pickle.loads((place / "call").read_bytes())
    (place / "result").write_bytes(pickle.dumps(called(place, *given)))
