"""A client of a server's HTTP side."""

import http.client
import json
from dataclasses import dataclass
from urllib.parse import urlsplit

HTTP = ("--http", "127.0.0.1:0")
REST = "/ws/v1/cluster"


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


class Web:
    """Give a `context` for HTTPS."""

    def __init__(self, store, context=None, host=None):
        self.url = store.urls["https" if context else "http"]
        self.host, self.port, self.context = host or urlsplit(self.url).hostname, urlsplit(self.url).port, context

    def connect(self):
        if self.context:
            return http.client.HTTPSConnection(self.host, self.port, timeout=60, context=self.context)
        return http.client.HTTPConnection(self.host, self.port, timeout=60)

    def get(self, path, method="GET", body=None, **headers):
        connection = self.connect()
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())
        finally:
            connection.close()

    def json(self, path):
        response = self.get(path)
        assert response.status == 200, response.body
        return response.json()

    def rest(self, path):
        return self.json(REST + path)

    def refusal(self, path):
        """The status, exception and message of Hadoop's error body."""
        response = self.get(REST + path)
        exception = response.json()["RemoteException"]
        assert exception["javaClassName"].endswith(f".{exception['exception']}")
        return response.status, exception["exception"], exception["message"]

    def app_ids(self, query=""):
        return [app["id"] for app in self.rest(f"/apps?{query}")["apps"].get("app", [])]

    def metrics(self):
        """By name and labels, as they are written."""
        lines = self.get("/metrics").body.decode().splitlines()
        return {line.rpartition(" ")[0]: float(line.rpartition(" ")[2]) for line in lines if not line.startswith("#")}
