import gzip

import pytest

from recsieve_train.reading import Source, read_tables


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes under a name, gzipped if the name says so."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content.encode() if isinstance(content, str) else content
        path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return path

    return write


@pytest.fixture
def read(save):
    """Reads content as the events file."""
    return lambda content, name="events.csv", **flags: read_tables(Source([save(name, content)], **flags))


@pytest.fixture
def read_items(save, read):
    """Reads content as the catalogue of one event."""
    return lambda content, name="items.csv", **flags: read("user_id,item_id\n1,a\n", items=save(name, content), **flags)
