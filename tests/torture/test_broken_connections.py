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
        with contextlib.suppress(OSError), relay.store.dial(relay.transport) as server:
            threading.Thread(target=pass_replies, args=(server, client), daemon=True).start()
            while left > 0 and (data := client.recv(1 << 16)):
                server.sendall(data)
                left -= len(data)
            client.shutdown(socket.SHUT_WR)
            server.shutdown(socket.SHUT_RDWR)
            relay.breaks.append(left)
            while client.recv(1 << 16):
                pass


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, transport, store):
        self.address_family = socket.AF_UNIX if transport == "ipc" else socket.AF_INET
        super().__init__("relay" if transport == "ipc" else ("127.0.0.1", 0), Breaker)
        self.url = "ipc://relay" if transport == "ipc" else f"{transport}://127.0.0.1:{self.server_address[1]}"
        self.transport, self.store, self.random, self.breaks = transport, store, Random(1), []


def build(folder, link, *more):
    program, source = folder / "large_writer", ROOT / "tests/torture/large_writer.c"
    subprocess.run(["cc", "-pthread", f"-I{ROOT}/include", source, *more, *LINKS[link], "-o", program], check=True)
    return program


@pytest.mark.parametrize(("link", "transport"), [*((link, "ipc") for link in LINKS), ("shared", "tls+tcp")])
def test_a_client_outlives_connections_that_break_in_mid_request(tmp_path, monkeypatch, link, transport, report):
    program, writes = build(tmp_path, link), effort(10, 100)
    monkeypatch.chdir(tmp_path)  # A socket's whole path could be too long.
    with Store(tmp_path, RELEASE) as store, Relay(transport, store.serve()) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        command = [program, relay.url, store.credentials("writer"), str(writes)]
        try:
            run = subprocess.run(command, capture_output=True, text=True, timeout=600)
        finally:
            relay.shutdown()
    assert (run.returncode, run.stderr) == (0, "written\n" * THREADS)
    assert len(relay.breaks) > THREADS * writes
    report(f"libbobbin, {link}, {transport}: {len(relay.breaks)} connections broken in mid-request")


@pytest.mark.parametrize("link", LINKS)
def test_a_constructor_of_the_program_may_connect(tmp_path, store, link):
    (early := tmp_path / "early.c").write_text(
        "int main(int, char **); void exit(int);"
        "__attribute__((constructor)) static void early(int argc, char **argv) { exit(main(argc, argv)); }"
    )
    command = [build(tmp_path, link, early), store.serve().urls["tcp"], store.credentials("writer"), "1"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=90)
    assert (run.returncode, run.stderr) == (0, "written\n" * THREADS)
