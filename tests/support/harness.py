"""The real bobbin command, its server, and a connection that speaks nng's wire format by hand."""

import json
import os
import re
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path

import protocol_pb2 as rpc

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build"
RELEASE, ASAN, TSAN = BUILD / "bobbin", BUILD / "asan/bobbin", BUILD / "tsan/bobbin"
GREETING = b"\0SP\0\0\x30\0\0"

# The sanitizers keep their own signal handlers, so that a crash is not taken for a damaged store.
os.environ["ASAN_OPTIONS"] = "exitcode=99:allow_user_segv_handler=0"
os.environ["LSAN_OPTIONS"] = f"suppressions={ROOT}/tests/support/leaks.txt:print_suppressions=0"
os.environ["UBSAN_OPTIONS"] = os.environ["TSAN_OPTIONS"] = "exitcode=99:halt_on_error=1"


def wait_for(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.002)
    return result


def app(number, **fields):
    return {"id": f"application_1_{number:04}", "user": "ann", **fields}


def secret_in(credentials):
    return re.findall(rb"secret: (\w+)", credentials.read_bytes())[0]


class Store:
    """A data directory. Use it in a `with`, which ends its server."""

    def __init__(self, folder, program=ASAN, journal="256K", prefix=()):
        self.folder, self.data, self.program, self.prefix = folder, folder / "data", program, prefix
        self.server = None
        if journal:
            self.run("init", "--journal", journal)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if self.server:
            self.kill() if failure else self.stop()

    def run(self, *arguments, status=0, stdin=b"", where=None, env=None):
        command = [*self.prefix, self.program, *arguments, *(("--data", self.data) if where is None else where)]
        result = subprocess.run(
            command, input=stdin, capture_output=True, timeout=120, env={**os.environ, **(env or {})}
        )
        assert status is None or result.returncode == status, result.stderr.decode()
        return result

    def error(self, *arguments, status=1, **options):
        return self.run(*arguments, status=status, **options).stderr.decode()

    def json(self, *arguments, **options):
        return [json.loads(line) for line in self.run(*arguments, "--json", **options).stdout.splitlines()]

    def status(self):
        return self.json("status")[0]

    def put(self, kind, *records, **options):
        return self.run("put", kind, "-", stdin="\n".join(map(json.dumps, records)).encode(), **options)

    def ids(self, kind):
        return [record["id"] for record in self.json("list", kind)]

    def credentials(self, role):
        path = self.folder / f"{role}.credentials"
        if not path.exists():
            self.run("credentials", "--role", role, "--output", path)
        return path

    def secret(self, role):
        return secret_in(self.credentials(role))

    def log(self):
        return (self.folder / "server.log").read_text()

    def start(self, *options, env=None, prefix=()):
        """Whether the server became ready, rather than ending."""
        with open(self.folder / "server.log", "w") as log:
            command = [*self.prefix, *prefix, self.program, "serve", "--data", self.data, *options]
            self.server = subprocess.Popen(command, stderr=log, env={**os.environ, **(env or {})})
        wait_for(lambda: "ready" in self.log() or self.server.poll() is not None, "the server to start")
        self.urls = {url.split(":")[0]: url for url in re.findall(r"listening on (.*)", self.log())}
        return "ready" in self.log()

    def serve(self, *options, **settings):
        listeners = ("--listen", "tcp://127.0.0.1:0", "--listen", "tls+tcp://127.0.0.1:0")
        assert self.start(*listeners, *options, **settings), self.log()
        return self

    def wait(self):
        server, self.server = self.server, None
        wait_for(lambda: server.poll() is not None, "the server to end", 90)
        return server.returncode

    def stop(self):
        self.server.terminate()
        assert self.wait() == 0, self.log()

    def kill(self):
        self.server.send_signal(signal.SIGKILL)
        self.wait()

    def memory(self, name):
        return int(re.findall(rf"{name}:\s*(\d+) kB", Path(f"/proc/{self.server.pid}/status").read_text())[0]) << 10

    def address(self, transport):
        return "127.0.0.1", int(self.urls[transport].rsplit(":", 1)[1])

    def dial(self, transport):
        connection = socket.socket(socket.AF_UNIX if transport == "ipc" else socket.AF_INET)
        connection.settimeout(60)
        if transport == "ipc":
            directory = os.open(self.data, os.O_PATH)
            try:
                connection.connect(f"/proc/self/fd/{directory}/bobbin.sock")
            finally:
                os.close(directory)
        else:
            connection.connect(self.address(transport))
        return connection

    def connect(self, transport="ipc", role=None):
        return Connection(self.dial(transport), self.secret(role) if role else None)


class Connection:
    def __init__(self, stream, secret=None):
        self.stream, self.secret = stream, secret
        self.marker = b"\1" if stream.family == socket.AF_UNIX else b""
        self.client = self.sequence = self.generation = 0
        stream.sendall(GREETING)
        assert self.read(8) == b"\0SP\0\0\x31\0\0"

    def close(self):
        self.stream.close()

    def carry_on(self, store):
        """A new connection to that store's server, as the same client."""
        connection = store.connect()
        connection.client, connection.sequence, connection.generation = self.client, self.sequence, self.generation
        return connection

    def read(self, size):
        data = bytearray()
        while len(data) < size:
            if not (part := self.stream.recv(size - len(data))):
                raise ConnectionResetError("the server closed the connection")
            data += part
        return bytes(data)

    def frame(self, body, request_id=1):
        return self.marker + struct.pack(">QI", len(body) + 4, 0x80000000 | request_id) + body

    def request(self, **call):
        return rpc.Request(version=1, secret=self.secret, generation=self.generation, **call).SerializeToString()

    def numbered(self, **call):
        self.client = self.client or self.call(enrol=rpc.Empty()).client
        self.sequence += 1
        return self.request(client=self.client, sequence=self.sequence, **call)

    def send(self, body, request_id=1):
        self.stream.sendall(self.frame(body, request_id))

    def receive(self):
        (size,) = struct.unpack(">Q", self.read(len(self.marker) + 8)[-8:])
        return rpc.Reply.FromString(self.read(size)[4:])

    def exchange(self, body):
        self.send(body)
        return self.receive()

    def call(self, **call):
        return self.exchange(self.request(**call))

    def pages(self, call, **arguments):
        """The last is an error, if there is one."""
        yield (page := self.call(**{call: arguments}))
        while page.cursor:
            yield (page := self.call(**{call: {**arguments, "cursor": page.cursor}}))

    def load(self):
        pages = list(self.pages("load"))
        assert pages[-1].code == rpc.OK, pages[-1].message
        return {record.id: record.value for page in pages for record in page.records}

    def claim(self, name):
        reply = self.exchange(self.numbered(claim=rpc.Claim(name=name.encode())))
        assert reply.code == rpc.OK, reply.message
        self.generation = reply.generation

    def write(self, *changes):
        return self.exchange(self.numbered(write=rpc.Write(changes=changes)))
