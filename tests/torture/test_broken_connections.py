"""A program's own copy of libbobbin, behind a relay that breaks its connections in mid-request."""

import contextlib
import socket
import socketserver
import subprocess
import threading
from random import Random

import pytest
from effort import effort
from harness import BUILD, RELEASE, ROOT, Store

THREADS = 8
PRIVATE_FLAGS = (ROOT / "packaging/bobbin.pc.in").read_text().split("@CLIENT_LIBS@")[1].split()
LINKS = {
    "shared": [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lbobbin"],
    "static": [BUILD / "libbobbin.a", "-lnng", "-lprotobuf-c", "-lunistring"],
    "wholly static": ["-static", BUILD / "libbobbin.a", "-lnng", "-lprotobuf-c", "-lunistring", *PRIVATE_FLAGS],
}


def pass_replies(server, client):
    with contextlib.suppress(OSError):
        while data := server.recv(1 << 16):
            client.sendall(data)


class Breaker(socketserver.BaseRequestHandler):
    """Stops answering after some of what a client sends, but reads on, so the client closes while it can write."""

    def handle(self):
        relay, client = self.server, self.request
        left = relay.random.randrange(10_000, 2_400_000)
        with contextlib.suppress(OSError), relay.store.dial("ipc") as server:
            threading.Thread(target=pass_replies, args=(server, client), daemon=True).start()
            while left > 0 and (data := client.recv(1 << 16)):
                server.sendall(data)
                left -= len(data)
            client.shutdown(socket.SHUT_WR)
            server.shutdown(socket.SHUT_RDWR)
            relay.breaks.append(left)
            while client.recv(1 << 16):
                pass


class Relay(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, path, store):
        super().__init__(path, Breaker)
        self.store, self.random, self.breaks = store, Random(1), []


@pytest.mark.parametrize("link", LINKS)
def test_a_client_outlives_connections_that_break_in_mid_request(tmp_path, monkeypatch, link, report):
    program, writes = tmp_path / "large_writer", effort(10, 100)
    source = ROOT / "tests/torture/large_writer.c"
    subprocess.run(["cc", "-pthread", f"-I{ROOT}/include", source, *LINKS[link], "-o", program], check=True)
    monkeypatch.chdir(tmp_path)  # A socket's whole path could be too long.
    with Store(tmp_path, RELEASE) as store, Relay("relay", store.serve()) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        command = [program, "ipc://relay", store.credentials("writer"), str(writes)]
        try:
            run = subprocess.run(command, capture_output=True, text=True, timeout=effort(90, 600))
        finally:
            relay.shutdown()
    assert (run.returncode, run.stderr) == (0, "written\n" * THREADS)
    assert len(relay.breaks) > THREADS * writes
    report(f"libbobbin, {link}: {len(relay.breaks)} connections broken in mid-request")
