import pickle

import pytest


@pytest.fixture
def save(tmp_path):
    """Pickles a value, or writes bytes as they are."""

    def write(value, name="snapshot.pickle", protocol=4):
        path = tmp_path / name
        path.write_bytes(value if isinstance(value, bytes) else pickle.dumps(value, protocol))
        return path

    return write
