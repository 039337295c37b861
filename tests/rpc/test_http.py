"""Whom HTTP lets in, and what a visitor can and cannot cost the server."""

import base64
import http.client
import json
import signal
import socket
import ssl
import subprocess

import model
import protocol_pb2 as rpc
import pytest
from cluster import WITH_PLAN, Node, ask, configure, start_asking_master
from harness import ASAN, BUILD, RELEASE, TSAN, Store, app, wait_for
from members import Members
from web import HTTP, REST, Web

from records import apps_pb2


def put_talkative_apps(connection, count, diagnostics):
    for first in range(1, count + 1, 100):
        changes = []
        for number in range(first, min(first + 100, count + 1)):
            record = apps_pb2.ApplicationStateData(
                application_submission_context={"application_id": {"cluster_timestamp": 1, "id": number}},
                diagnostics=diagnostics,
                application_state="RMAPP_FAILED",
            )
            changes.append(model.put(model.app_id(1, number), record))
        assert connection.write(*changes).code == rpc.OK


def trusting(store):
    return ssl.create_default_context(cafile=store.credentials("reader"))


def bearer(store, role="reader"):
    return {"Authorization": f"Bearer {store.secret(role).decode()}"}


def test_http_is_off_unless_asked_for(store):
    assert not {"http", "https"} & store.serve().urls.keys()


@pytest.mark.parametrize("address", ["localhost:0", " HTTP://127.0.0.1:0/ "])
def test_an_address_may_be_spelled_as_people_do(store, address):
    assert Web(store.serve("--http", address), host="127.0.0.1").get("/healthz").body == b"ok\n"
    assert store.urls["http"] in store.status()["listeners"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["8088"], "must be HOST:PORT"),
        ([":8088"], "must be HOST:PORT"),
        (["127.0.0.1:65536"], "must be HOST:PORT"),
        (["::1:80"], "must be HOST:PORT"),
        (["http://192.0.2.1:80"], "plain HTTP is only for loopback"),
        (["127.0.0.1:0", "--http-key", "key.pem"], "--http-key needs --http-certificate"),
        (["127.0.0.1:0", "--http-certificate", "absent.pem"], "read absent.pem"),
        (["127.0.0.1:0", "--http-certificate", __file__.replace("test_http", "test_rest_apps")], "holds no CERT"),
    ],
)
def test_a_bad_option_stops_the_server_and_names_the_cause(store, options, cause):
    assert cause in store.error("serve", "--http", *options)


def test_a_port_that_is_taken_stops_the_server(store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Address already in use" in store.error("serve", "--http", f"127.0.0.1:{taken.getsockname()[1]}")


def test_loopback_refuses_a_foreign_host_header(store):
    web = Web(store.serve(*HTTP))
    for host in ("localhost", "LocalHost:9", "127.0.0.1:80", "127.1.2.3", "[::1]:8088"):
        assert web.get("/metrics", Host=host).status == 200, host
    for host in ("example.org", "localhost.example.org", "127.0.0.1.example.org:80", "localhost:80@example.org", ""):
        for path in ("/", "/metrics", f"{REST}/apps"):
            assert web.get(path, Host=host).status == 403, host


def test_it_only_reads(store):
    store.put("app", app(1))
    web, path = Web(store.serve(*HTTP)), f"{REST}/apps/application_1_0001/state"
    for method in ("PUT", "POST", "DELETE", "OPTIONS"):
        response = web.get(path, method)
        assert (response.status, response.headers["Allow"]) == (405, "GET, HEAD")
    assert web.get(path, **{"Content-Length": "9" * 12}).status == 400
    assert web.get(path, **{"Transfer-Encoding": "chunked"}).status == 400
    assert (web.get(path, "HEAD").status, web.get(path, "HEAD").body) == (200, b"")
    assert web.get(path).json() == {"state": "ACCEPTED"}


def test_one_connection_serves_many_requests_and_odd_paths_do_no_harm(store):
    connection = Web(store.serve(*HTTP)).connect()
    connection.connect()
    first = connection.sock
    for path in ("/%", "/%zz%00", "/../../etc/passwd", f"{REST}/apps//state", f"{REST}/apps/a/b/c", "/" + "x" * 8000):
        connection.request("GET", path)
        response = connection.getresponse()
        assert (response.status, response.read()) == (404, b"There is no such path.\n")
        assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert connection.sock is first


def test_https_needs_a_secret_for_every_path(store):
    context = trusting(store)
    web = Web(store.serve("--http", "https://127.0.0.1:0"), context)
    basic = {"Authorization": b"Basic " + base64.b64encode(b"anyone:" + store.secret("reader"))}
    for path in ("/", "/healthz", "/metrics", f"{REST}/apps", "/absent"):
        for headers in (
            {},
            {"Authorization": "Bearer "},
            {"Authorization": "Bearer wrong"},
            {"Authorization": "Basic"},
        ):
            response = web.get(path, **headers)
            assert (response.status, response.headers["WWW-Authenticate"]) == (401, 'Basic realm="bobbin"')
    assert [web.get("/metrics", **headers).status for headers in (bearer(store), basic)] == [200, 200]
    store.run("credentials", "--revoke", "reader.credentials")
    assert web.get("/metrics", **bearer(store)).status == 401


def test_an_operator_can_give_a_certificate(store):
    def make(name):
        files = store.folder / f"{name}.pem", store.folder / f"{name}.key"
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=own".split()
        names = ("-addext", "subjectAltName=IP:127.0.0.1")
        subprocess.run([*request, *names, "-out", files[0], "-keyout", files[1]], check=True, capture_output=True)
        return files

    (certificate, key), (_, other_key) = make("own"), make("other")
    options = (*HTTP, "--http-certificate", certificate)
    assert "holds no PRIVATE KEY" in store.error("serve", *options)
    assert "do not match" in store.error("serve", *options, "--http-key", other_key)
    certificate.write_bytes(b"\xef\xbb\xbf" + certificate.read_bytes().replace(b"\n", b"\r\n"))
    context = ssl.create_default_context(cadata=certificate.read_text("utf-8-sig"))
    web = Web(store.serve(*options, "--http-key", key), context)
    assert (web.get("/healthz").status, web.get("/healthz", **bearer(store)).status) == (401, 200)


def test_a_reader_that_stops_holds_little_and_delays_no_write(tmp_path):
    count, diagnostics = 4000, b"x" * 50_000
    with Store(tmp_path, RELEASE, journal="8M") as store:
        writer, web = store.serve(*HTTP).connect(), Web(store)
        put_talkative_apps(writer, count, diagnostics)
        before = store.memory("RssAnon")
        stalled = [web.connect() for _ in range(10)]
        for connection in stalled:
            connection.request("GET", f"{REST}/apps")
        responses = [connection.getresponse() for connection in stalled]
        assert writer.write(model.put_app(2, 1)).code == rpc.OK
        assert store.memory("RssAnon") - before < 40 << 20

        pieces = iter(lambda: responses[0].read(1 << 20), b"")
        assert sum(piece.count(b"x") for piece in pieces) >= count * len(diagnostics)
        assert store.memory("RssAnon") - before < 40 << 20
        store.stop()
        with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
            responses[1].read()


def test_visitors_race_with_nothing(tmp_path):
    with Store(tmp_path, TSAN) as store:
        writer, web = store.serve(*HTTP).connect(), Web(store)
        put_talkative_apps(writer, 200, b"x" * 20_000)
        visitors = [web.connect() for _ in range(6)]
        for number, connection in enumerate(visitors):
            connection.request("GET", "/metrics" if number % 2 else f"{REST}/apps")
            assert writer.write(model.put_app(2, number)).code == rpc.OK
        assert all(connection.getresponse().read() for connection in visitors)


@pytest.mark.parametrize("program", [ASAN, TSAN])
def test_a_list_outlives_its_apps_and_its_configuration_and_may_be_abandoned(tmp_path, program):
    settings = {**WITH_PLAN, "root.queues": ",".join(["a", "b", *(f"q{number}" for number in range(300))])}
    with Store(tmp_path, program) as store:
        writer, web = store.serve(*HTTP, *configure(store, settings)).connect(), Web(store)
        nodes = [Node(f"{number:0200}").register(writer) for number in range(100)]
        apps = [start_asking_master(writer) for _ in range(40)]
        paths = [f"{REST}/apps", f"{REST}/nodes", f"{REST}/scheduler", f"{REST}/apps?limit=1"]
        visitors = [web.connect() for _ in range(3 * len(paths))]
        for visitor, path in zip(visitors, 3 * paths, strict=True):
            visitor.connect()
            visitor.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 << 10)
            visitor.request("GET", path)
        responses = [visitor.getresponse() for visitor in visitors]
        for response, visitor in zip(responses[:4], visitors[:4], strict=True):
            response.close()
            visitor.close()

        for name in apps:
            ask(writer, kill={"app": name})
        for node in nodes:
            ask(writer, unregister_node=node.id)
        store.server.send_signal(signal.SIGHUP)
        wait_for(lambda: store.log().count("queue(s)") == 2, "the reload")
        assert all(json.load(response) for response in responses[4:8])  # The rest are unread as the server stops.


def test_a_follower_tells_a_stranger_nothing_and_shows_no_held_store(tmp_path):
    with Members(tmp_path, count=2, options=("--http", "https://127.0.0.1:0")) as members:
        leader, (follower,) = members.settle(), members.followers()
        web, reader = Web(follower, trusting(leader)), bearer(leader)
        leader.connect().claim("rm1")
        wait_for(lambda: web.get("/api/health", **reader).json().get("heldByClient"), "the claim to arrive")
        for path in (f"{REST}/nodes", f"{REST}/scheduler", f"{REST}/metrics", "/api/queues"):
            assert web.get(path, **reader).status == 503, path
            assert web.get(path, Authorization="Bearer wrong").status == 401, path


def test_health_fails_while_the_disk_is_stuck(shimmed):
    flag = shimmed.folder / "stall"
    shim = {"LD_PRELOAD": BUILD / "shim.so", "SHIM_DATA": shimmed.data, "SHIM_FAULT": f"stall 4 {flag}"}
    writer, web = shimmed.serve(*HTTP, env=shim).connect(), Web(shimmed)
    request = writer.numbered(write=rpc.Write(changes=[model.put_app(1, 1)]))
    flag.touch()
    writer.send(request)
    wait_for(lambda: "is slow" in shimmed.log(), "a warning during the stall")
    assert [web.get(path).status for path in ("/healthz", "/readyz")] == [503, 503]
    assert writer.receive().code == rpc.OK
    wait_for(lambda: web.get("/readyz").status == 200, "readiness")
    assert web.metrics()["bobbin_alarms"] == 1


def test_only_a_leader_with_a_majority_is_ready(tmp_path):
    with Members(tmp_path, options=HTTP) as members:
        leader, followers = members.settle(), members.followers()
        leader.put("app", app(1))
        assert Web(leader).app_ids() == ["application_1_0001"]
        for member in members:
            web, leads = Web(member), member is leader
            assert [web.get(path).status for path in ("/healthz", "/readyz")] == [200, 200 if leads else 503]
            assert web.rest("/info")["clusterInfo"]["haState"] == ("ACTIVE" if leads else "STANDBY")
            assert (web.metrics()["bobbin_leader"], web.metrics()["bobbin_cluster_has_leader"]) == (leads, 1)
        status, exception, message = Web(followers[0]).refusal("/apps")
        assert (status, exception) == (503, "StandbyException") and leader.url in message

        followers[0].kill()
        fit, lag = (f'bobbin_member_{name}{{member="{followers[0].name}"}}' for name in ("fit", "lag_entries"))
        leader.put("app", app(2))
        wait_for(lambda: Web(leader).metrics()[fit] == 0, "the loss to show")
        assert Web(leader).metrics()[lag] > 0
        followers[1].kill()
        assert Web(leader).get("/readyz").status == 503
