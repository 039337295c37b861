import pytest
from harness import RELEASE, Store
from members import Members
from zookeeper import ZooKeeper

REPORTS = []


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as made:
        yield made


@pytest.fixture
def shimmed(tmp_path):
    """The shim cannot be preloaded into a program that has AddressSanitizer."""
    with Store(tmp_path, RELEASE) as made:
        yield made


@pytest.fixture
def members(tmp_path):
    with Members(tmp_path) as started:
        yield started


@pytest.fixture
def zookeeper(tmp_path):
    with ZooKeeper(tmp_path) as started:
        yield started


@pytest.fixture
def report():
    """Adds a line, such as how many cases ran, to the end of the output."""
    return REPORTS.append


def pytest_terminal_summary(terminalreporter):
    for line in REPORTS:
        terminalreporter.write_line(line)
