"""A real ZooKeeper on loopback, of the release that Hadoop ships."""

import re
import socket
import subprocess

from harness import BUILD, ROOT, wait_for

HOST = "127.0.0.1"


def libraries():
    (release,) = re.findall(r"HADOOP_TESTED := (\S+)", (ROOT / "hadoop/hadoop.mk").read_text())
    jars = (BUILD / f"hadoop/{release}.classpath").read_text().strip().split(":")
    own = r"/(zookeeper|slf4j-api|metrics-core|snappy-java|commons-io)-[^/]*$"
    return ":".join(jar for jar in jars if re.search(own, jar))


class ZooKeeper:
    """Use it in a `with`, which starts and ends it. Each property is as in "jute.maxbuffer=4000000"."""

    def __init__(self, folder, *properties):
        self.folder, self.properties = folder / "zookeeper", properties
        with socket.create_server((HOST, 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"{HOST}:{self.port}"

    def url(self, path="/rmstore"):
        return f"zk://{self.address}{path}"

    def __enter__(self):
        self.folder.mkdir(exist_ok=True)
        (self.folder / "hosts").write_text(f"{HOST} localhost {socket.gethostname()}\n")
        (self.folder / "zoo.cfg").write_text(f"dataDir=data\nclientPortAddress={HOST}\nclientPort={self.port}\n")
        properties = ("jdk.net.hosts.file=hosts", "zookeeper.admin.enableServer=false", *self.properties)
        java = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", *(f"-D{each}" for each in properties)]
        command = [*java, "-cp", libraries(), "org.apache.zookeeper.server.ZooKeeperServerMain", "zoo.cfg"]
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            wait_for(self.serves, "ZooKeeper to start", 60)
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def serves(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            with socket.create_connection((HOST, self.port), timeout=2) as connection:
                connection.sendall(b"srvr")
                return connection.recv(100).startswith(b"Zookeeper version")
        except OSError:
            return False
