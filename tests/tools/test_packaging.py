"""What is installed, and how the server gets on with systemd. Nothing here changes the machine's own files."""

import os
import re
import shutil
import socket
import subprocess

import pytest
from harness import BUILD, RELEASE, ROOT, Store, app

UNIT = ROOT / "packaging/bobbin.service"


def output(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    output("make", "-C", ROOT, "install", f"DESTDIR={stage}")
    yield stage / "usr/local"
    output("make", "-C", ROOT, "uninstall", f"DESTDIR={stage}")
    assert [path for path in stage.rglob("*") if not path.is_dir()] == []


@pytest.fixture
def systemd(tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(tmp_path / "notify"))
        listener.settimeout(30)
        yield listener


@pytest.mark.parametrize("static", [(), ("--static",)])
def test_a_program_built_with_pkg_config_talks_to_the_installed_server(prefix, tmp_path, static):
    env = {**os.environ, "PKG_CONFIG_PATH": prefix / "lib/pkgconfig", "PKG_CONFIG_SYSROOT_DIR": prefix.parents[1]}
    flags = output("pkg-config", "--cflags", "--libs", *static, "bobbin", env=env).split()
    output("cc", ROOT / "examples/client.c", *static, *flags, "-o", tmp_path / "client")
    with Store(tmp_path, prefix / "bin/bobbin") as store:
        loader = {} if static else {"LD_LIBRARY_PATH": prefix / "lib"}
        assert output(tmp_path / "client", store.serve().data, env=loader) == "epoch 2 bytes\n"
        again = subprocess.run([tmp_path / "client", store.data], env=loader, capture_output=True)
        assert again.returncode == 1 and b"has an epoch already" in again.stderr


def test_installing_a_built_tree_waits_for_the_build_and_leaves_apt_alone(tmp_path):
    steps = output("make", "-C", ROOT, "--trace", "all", "install", f"DESTDIR={tmp_path}", "INSTALL_PACKAGES=false")
    assert "target 'install' due to: all" in steps


def test_the_installed_protos_compile(prefix, tmp_path):
    protos = prefix / "share/bobbin/proto"
    output("protoc", f"--proto_path={protos}", f"--python_out={tmp_path}", *protos.rglob("*.proto"))
    assert (tmp_path / "rpc/protocol_pb2.py").exists()


def test_the_man_pages_render_cleanly_and_leave_nothing_out(prefix):
    command, library = (
        output("man", "--warnings", "--local-file", prefix / "share/man" / page, env={**os.environ, "MANWIDTH": "200"})
        for page in ("man1/bobbin.1", "man3/libbobbin.3")
    )
    assert not re.search("warning:|@[A-Z]+@", command + library)
    for line in (output(RELEASE, "--help") + output(RELEASE, "serve", "--help")).splitlines():
        assert not line.startswith("  ") or " ".join(line.split()) in " ".join(command.split())
    exported = output("nm", "--dynamic", "--defined-only", "--just-symbols", prefix / "lib/libbobbin.so").split()
    assert exported and set(exported) <= set(re.findall(r"\w+", library))


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("ser", "serve"),
        ("--v", "--version"),
        ("quarantine ", "list restore get"),
        ("serve --data store --li", "--listen"),
        ("cluster init --p", "--peer"),
        ("serve --data ", ""),
        ("list a", "apps attempts"),
        ("list --data store --json n", "nodes"),
        ("list --data ", ""),
        ("put ", "app attempt reservation"),
        ("put app ", ""),
        ("credentials --role w", "writer"),
        ("reserve list", "list"),
        ("nonsense --", ""),
    ],
)
def test_completion(prefix, typed, offered):
    script = '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _bobbin "$1" "${!#}"; echo "${COMPREPLY[@]}"'
    completion = prefix / "share/bash-completion/completions/bobbin"
    assert output("bash", "-c", script, completion, prefix / "bin/bobbin", *typed.split(" ")) == offered + "\n"


def test_systemd_accepts_the_unit_and_finds_it_hardened(prefix, tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/usr/bin/", f"{prefix}/bin/"))
    assert output("systemd-analyze", "verify", unit, env={**os.environ, "MANPATH": prefix / "share/man"}) == ""
    output("systemd-analyze", "security", "--offline=true", "--threshold=16", unit)


def test_lintian_accepts_the_package():
    output("make", "-C", ROOT, "deb", env={**os.environ, "DEBFULLNAME": "", "DEBEMAIL": ""})
    (package,) = BUILD.glob("bobbin_*.deb")
    assert "libraft0 (>= 0.22.1)" in output("dpkg-deb", "--field", package, "Depends")
    assert output("dpkg-deb", "--field", package, "Maintainer").startswith("Unofficial build")


def test_the_package_listens_only_where_a_client_can_tell_it_from_an_impostor(store):
    (options,) = re.findall(r'^BOBBIN_OPTIONS="(.*)"', (ROOT / "packaging/debian/bobbin.default").read_text(), re.M)
    assert store.start(*options.replace(":7878", ":0").split())
    assert set(store.urls) == {"ipc", "tls+tcp"}
    store.run("status", where=("--server", store.urls["tls+tcp"], "--credentials", store.credentials("writer")))


def test_the_server_says_when_it_is_ready_and_when_it_stops(store, systemd):
    store.serve(env={"NOTIFY_SOCKET": systemd.getsockname()})
    assert systemd.recv(4096).startswith(b"READY=1\n")
    store.stop()
    assert systemd.recv(4096).startswith(b"STOPPING=1\n")


def test_a_missing_store_is_not_worth_a_restart(tmp_path, systemd):
    store = Store(tmp_path, journal=None)
    store.run("serve", status=78, env={"NOTIFY_SOCKET": systemd.getsockname()})
    assert re.fullmatch(b"STATUS=.*there is no store.*bobbin init.*", systemd.recv(4096))
    store.run("serve", status=1)


def test_only_the_journal_gets_priorities_in_place_of_times(store):
    (log := store.folder / "server.log").touch()
    env = {"JOURNAL_STREAM": f"{log.stat().st_dev}:{log.stat().st_ino}"}
    store.serve(env=env).stop()
    assert re.fullmatch(r"(<6>info: .*\n)+", store.log())
    assert not store.start("--listen", "two\nlines", env=env) and store.wait() == 1
    assert re.fullmatch(r"(<6>info: .*\n)*<3>error: .*lines.*\n", store.log())
    assert re.fullmatch(r"(\d{4}-\S+Z (info|error): .*\n)+", store.error("serve", "--listen", "two\nlines", env=env))


def test_what_root_does_to_a_store_leaves_it_fit_for_its_owner(tmp_path):
    owner = os.geteuid() or 4321
    store = Store(tmp_path, RELEASE, journal=None)
    store.data.mkdir()
    os.chown(store.data, owner, -1)
    store.run("init", "--journal", "256K")
    store.put("app", app(1))
    store.credentials("writer")
    for command in (("compact",), ("backup", tmp_path / "backup"), ("restore", tmp_path / "backup")):
        store.run(*command)
    store.run("cluster", "init", "--name", "a", "--peer", "127.0.0.1:7401", "--url", "tls+tcp://127.0.0.1:7400")
    assert {path.stat().st_uid for path in store.data.rglob("*")} == {owner}
    store.run("cluster", "dissolve")
    store.serve().kill()

    # The owner may not be able to reach the checkout or this folder by their full paths.
    tmp_path.chmod(0o755)
    store.program, store.data = "./" + os.path.basename(shutil.copy(RELEASE, tmp_path)), "data"
    store.prefix = ("env", f"--chdir={tmp_path}", "setpriv", f"--reuid={owner}")
    with store.serve():
        assert store.ids("apps") == [app(1)["id"]]
