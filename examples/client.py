"""A whole bobbin client on pynng: claims a new store, stores an epoch, and lists every record.

protoc --proto_path=rpc --python_out=examples protocol.proto
python examples/client.py tcp://127.0.0.1:7879 CREDENTIALS_FILE

It has no TLS, so serve the store with --listen tcp://127.0.0.1:7879.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import protocol_pb2 as rpc
import pynng


class Client:
    def __init__(self, url: str, credentials: Path) -> None:
        self.secret = re.findall(rb"secret:\s*(\w+)", credentials.read_bytes())[0]
        # nng itself repeats a request after a reconnect, which numbering makes safe.
        self.socket = pynng.Req0(recv_timeout=30_000, send_timeout=30_000, recv_max_size=36 << 20)
        self.socket.dial(url, block=True)
        self.generation = self.sequence = 0
        self.number = self.call(rpc.Request(enrol=rpc.Empty())).client

    def call(self, request: rpc.Request) -> rpc.Reply:
        request.MergeFrom(rpc.Request(version=1, secret=self.secret, generation=self.generation))
        self.socket.send(request.SerializeToString())
        reply = rpc.Reply()
        reply.ParseFromString(self.socket.recv())
        if reply.code != rpc.OK:
            sys.exit(f"{rpc.Code.Name(reply.code)}: {reply.message}")
        return reply

    def call_once(self, request: rpc.Request) -> rpc.Reply:
        self.sequence += 1
        request.client, request.sequence = self.number, self.sequence
        return self.call(request)

    def load(self) -> Iterator[rpc.Record]:
        page = self.call(rpc.Request(load=rpc.Load()))
        yield from page.records
        while page.HasField("cursor"):
            page = self.call(rpc.Request(load=rpc.Load(cursor=page.cursor)))
            yield from page.records


def main(url: str, credentials: str) -> None:
    client = Client(url, Path(credentials))
    if any(record.id == "epoch" for record in client.load()):  # A ResourceManager's must never go back.
        sys.exit("this store has an epoch already. Try the example on a new one")
    client.generation = client.call_once(rpc.Request(claim=rpc.Claim(name=b"example"))).generation
    epoch = rpc.Change(action=rpc.Change.PUT, id=b"epoch", value=b"\x08\x2a")  # Epoch {epoch: 42}
    client.call_once(rpc.Request(write=rpc.Write(changes=[epoch])))
    for record in client.load():
        print(record.id, len(record.value), "bytes")
    client.call_once(rpc.Request(release=rpc.Empty()))
    client.socket.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
