"""HTTP on an address that other hosts reach, in network namespaces."""

import http.client
import ssl

import pytest
from harness import Store
from network import Network, address, isolated, on_host
from web import Web


def visit_from_another_host(folder):
    Network()
    with Store(folder, prefix=on_host(1)) as store:
        context = ssl.create_default_context(cafile=store.credentials("reader"))
        assert store.start("--http", "0.0.0.0:0"), store.log()
        web = Web(store, context, address(1))
        with pytest.raises((http.client.HTTPException, ConnectionError)):
            plain = http.client.HTTPConnection(web.host, web.port, timeout=30)
            plain.request("GET", "/healthz")
            plain.getresponse()
        secret = {"Authorization": f"Bearer {store.secret('reader').decode()}"}
        return [web.get("/healthz", **headers).status for headers in ({}, {"Host": "localhost"}, secret)]


def test_it_needs_tls_and_a_secret(tmp_path):
    assert isolated(visit_from_another_host, tmp_path) == [401, 401, 200]
