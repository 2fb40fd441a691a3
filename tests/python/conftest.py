"""The cases in this folder run inside the environment that test_python.py makes, and see nothing of the checkout."""

import pytest


@pytest.fixture
def lake(tmp_path, monkeypatch):
    """A connection in a fresh folder, with the Hudi table t and the endless source `ticks`."""
    import aglet

    monkeypatch.chdir(tmp_path)
    with aglet.connect({"execution.checkpointing.interval": "50ms"}) as connection:
        connection.sql("""
            CREATE TABLE t (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING)
            WITH ('connector' = 'hudi', 'path' = 't', 'table.type' = 'MERGE_ON_READ');
            CREATE TABLE ticks (id BIGINT, name STRING) WITH ('connector' = 'datagen', 'rows-per-second' = '1000')""")
        yield connection
