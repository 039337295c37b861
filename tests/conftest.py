import pytest
from harness import Store


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as made:
        yield made
