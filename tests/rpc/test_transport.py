"""The real server against clients that are foreign, rude or broken."""

import os
import socket
import ssl
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import model
import protocol_pb2 as rpc
import pytest
from harness import BUILD, GREETING, ROOT, TSAN, Connection, Store, app


def tls_context(trusted, shown):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(trusted)
    if shown:
        context.load_cert_chain(shown)
    return context


def connect_tls(store, shown):
    context = tls_context(store.credentials("reader"), shown)
    return Connection(
        context.wrap_socket(store.dial("tls+tcp"), server_hostname="bobbin-server"), store.secret("reader")
    )


def assert_serves_within_2_s(store):
    for url in store.urls.values():
        where = ("--data", store.data) if url.startswith("ipc") else ("--server", url)
        store.run("status", "--timeout", "2", "--credentials", store.credentials("reader"), where=where)


def test_the_pynng_example_works(store):
    store.serve().put("app", app(1))
    command = [sys.executable, ROOT / "examples/client.py", store.urls["tcp"], store.credentials("writer")]
    shown = subprocess.check_output(command, text=True, env={**os.environ, "PYTHONPATH": BUILD / "python"})
    assert shown == "application_1_0001 13 bytes\nepoch 2 bytes\n"
    assert store.json("get", "epoch")[0]["epoch"] == "42"
    assert store.status()["holder"] is None
    again = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONPATH": BUILD / "python"})
    assert again.returncode == 1 and b"has an epoch already" in again.stderr


def test_tls_admits_only_this_stores_certificates(store, tmp_path_factory):
    foreign = Store(tmp_path_factory.mktemp("foreign")).credentials("admin")
    store.serve()
    assert connect_tls(store, store.credentials("reader")).call(status=rpc.Empty()).code == rpc.OK
    for shown in (None, foreign):
        with pytest.raises(OSError):
            connect_tls(store, shown)
    assert "TLS" in store.error("status", where=("--server", store.urls["tls+tcp"], "--credentials", foreign))


@pytest.mark.parametrize(
    "is_signed, name, is_trusted",
    [(True, "bobbin-server", True), (True, "other", False), (False, "bobbin-server", False)],
)
def test_a_command_trusts_only_this_stores_server(store, tmp_path, is_signed, name, is_trusted):
    credentials, shown = store.credentials("reader"), tmp_path / "impostor.pem"
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", shown]
    signer = ["-CA", store.data / "authority.pem"] if is_signed else []
    request = ["openssl", "req", "-x509", "-config", os.devnull, "-subj", f"/CN={name}"]
    subprocess.run([*request, *key, *signer, "-out", shown], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(shown)
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(10)
        greeting = pool.submit(lambda: context.wrap_socket(listener.accept()[0], server_side=True).recv(8))
        url = f"tls+tcp://127.0.0.1:{listener.getsockname()[1]}"
        told = store.error("status", "--timeout", "2", where=("--server", url, "--credentials", credentials))
        assert isinstance(greeting.exception(), ssl.SSLError) != is_trusted
        assert ("the TLS handshake failed" in told) != is_trusted


def test_tls_takes_the_quick_curve_and_any_cipher(store):
    address, shown = store.serve().urls["tls+tcp"].removeprefix("tls+tcp://"), store.credentials("reader")
    client = ["openssl", "s_client", "-brief", "-connect", address, "-cert", shown]
    for cipher in ["ECDHE-ECDSA-AES128-GCM-SHA256", "ECDHE-ECDSA-CHACHA20-POLY1305", "ECDHE-ECDSA-AES256-SHA384"]:
        told = subprocess.run([*client, "-cipher", cipher], input="", text=True, capture_output=True).stderr
        assert "TLSv1.2" in told and "Temp Key: ECDH, prime256v1" in told and cipher in told


def test_a_reply_of_any_size_arrives_whole_over_tls_and_a_small_one_in_one_piece(store):
    connection = connect_tls(store.serve(), store.credentials("reader"))
    connection.secret = store.secret("writer")
    connection.send(connection.request(enrol={}))
    assert rpc.Reply.FromString(connection.stream.recv(4096)[12:]).client
    for size in [*range(16_290, 16_400), 3_000_000]:  # Some end in a piece of zeros that could pass for a length.
        change = model.put_app(1, 1, bytes(size))
        assert connection.write(change).code == rpc.OK
        assert connection.call(get={"id": change.id}).records[0].value == change.value


def test_urls_may_have_spaces_between_them(store):
    store.serve()
    for first in ("tcp", "ipc"):
        urls = f"{store.urls[first]} {store.urls['tls+tcp']}\n{store.urls['tcp']} , "
        store.run("status", where=("--server", urls, "--credentials", store.credentials("reader")))
    store.run("status", where=("--server", f"{store.urls['ipc']} {store.urls['ipc']}"))


def test_tls_takes_a_crowd_of_nodes_with_up_to_half_of_the_descriptors(store):
    store.credentials("reader")
    store.serve(prefix=("prlimit", "--nofile=400"))
    crowd = [connect_tls(store, store.credentials("reader")) for _ in range(200)]
    assert {connection.call(status=rpc.Empty()).code for connection in crowd} == {rpc.OK}
    with pytest.raises(OSError):
        connect_tls(store, store.credentials("reader")).call(status=rpc.Empty())
    assert store.status()["serving"]


def test_an_unfinished_handshake_is_closed_and_an_idle_client_is_not(store):
    idle = connect_tls(store.serve(), store.credentials("reader"))
    silent, halfway = ([store.dial("tls+tcp") for _ in range(50)] for _ in range(2))
    for stranger in halfway:
        stranger.sendall(b"\x16\x03\x01\x02\x00\x01")  # The start of a hello.
    assert {stranger.recv(1) for stranger in silent + halfway} == {b""}
    for client in (idle, connect_tls(store, store.credentials("reader"))):
        assert client.call(status=rpc.Empty()).code == rpc.OK


def test_requests_that_make_no_sense_get_distinct_errors(store):
    connection = store.serve().connect()
    for body, code in [
        (b"\xff\xff", rpc.MALFORMED),
        (b"", rpc.UNSUPPORTED),
        (rpc.Request(version=2, status=rpc.Empty()).SerializeToString(), rpc.UNSUPPORTED),
        (connection.request(), rpc.UNSUPPORTED),
        (connection.request(write=rpc.Write()), rpc.MALFORMED),
        (connection.request(write=rpc.Write(), client=5, sequence=1), rpc.OUTCOME_UNKNOWN),
        (connection.numbered(claim=rpc.Claim(name=b"a\nb")), rpc.MALFORMED),
        (connection.request(load=rpc.Load(cursor=bytes(600))), rpc.MALFORMED),
        (connection.request(renew=rpc.Empty()), rpc.FENCED),
    ]:
        assert connection.exchange(body).code == code, body[:40]


def leave_at_once(stream):
    stream.close()


def half_close_and_reset(stream):
    stream.shutdown(socket.SHUT_RDWR if stream.family == socket.AF_UNIX else socket.SHUT_WR)
    stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    stream.close()


def leave_in_mid_greeting(stream):
    stream.sendall(GREETING[:3])
    stream.close()


@pytest.mark.parametrize("leave", [leave_at_once, half_close_and_reset, leave_in_mid_greeting])
def test_a_client_that_connects_and_leaves_harms_no_other(store, leave):
    store.credentials("reader")
    bystander = store.serve().connect()
    for transport in store.urls:
        for _ in range(10):
            leave(store.dial(transport))
            time.sleep(0.02)
    assert_serves_within_2_s(store)
    assert bystander.call(status=rpc.Empty()).code == rpc.OK


def test_a_client_that_leaves_after_the_tls_handshake_harms_no_other(store):
    context = tls_context(store.credentials("reader"), store.credentials("reader"))
    store.serve()
    for number in range(150):
        stream = store.dial("tls+tcp")
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", number % 2, 0))
        context.wrap_socket(stream, server_hostname="bobbin-server").close()
    assert_serves_within_2_s(store)


def test_clients_that_stop_reading_harm_no_other(store):
    store.credentials("reader")
    store.serve().put("app", app(1, diagnostics="x" * 500_000))
    stalled = [store.connect(transport, "reader") for transport in ("ipc", "tcp", "tcp")]
    for connection in stalled:
        connection.stream.sendall(connection.frame(connection.request(load=rpc.Load())) * 300)
    assert_serves_within_2_s(store)


@pytest.mark.parametrize("transport", ["ipc", "tcp", "tls+tcp"])
def test_concurrent_clients_race_nowhere(tmp_path_factory, transport):
    with Store(tmp_path_factory.mktemp("tsan"), TSAN) as store:
        command = [BUILD / "tsan/stress", store.serve().urls[transport], store.credentials("writer")]
        assert int(subprocess.check_output(command, timeout=300)) == store.status()["records"]["apps"] == 2400
