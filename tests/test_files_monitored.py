"""A monitored folder, into a table without keys, in which a row that is read twice shows."""

import gzip
import json
import os
import random
import time

import pytest

from tests.support.files import files_table, put, write_parquet

FIRST_SEED, LAST_SEED = map(int, os.environ.get("AGLET_TEST_SEEDS", "0-0").split("-"))
TARGET = """CREATE TABLE t (n INT) WITH ('connector' = 'hudi', 'path' = '${WAREHOUSE}/t', 'write.operation' = 'insert');
"""


class Folder:
    def __init__(self, aglet, path):
        self.aglet, self.path = aglet, path
        path.mkdir()

    def script(self, kind="csv", **options):
        options = {"aglet.files." + key.replace("_", "-"): value for key, value in options.items()}
        source = files_table("n INT", self.path, kind, {"source.monitor-interval": "20ms", **options})
        return f"SET 'execution.checkpointing.interval' = '20ms'; {source}{TARGET} INSERT INTO t SELECT * FROM source;"

    def loaded(self):
        return sorted(row["n"] for row in self.aglet.query(TARGET + "SELECT * FROM t"))

    def catch_up(self, kind="csv", **options):
        self.aglet.sql(self.script(kind, **{"settle_time": "0s", **options}))
        return self.loaded()

    def append(self, name, text):
        with open(self.path / name, "a") as file:
            file.write(text)


@pytest.fixture
def folder(aglet, tmp_path):
    return Folder(aglet, tmp_path / "in")


def test_late_appended_touched_and_renamed_files_give_each_row_once(folder):
    log = put(folder.path / "log.csv", "x,n\nx,1\nx,2")
    assert folder.catch_up() == [1, 2]
    os.utime(put(folder.path / "a/late.csv.gz", gzip.compress(b"3\n")), (0, 0))
    folder.append("log.csv", "\nx,4\n")
    assert folder.catch_up() == [1, 2, 3, 4]
    log.touch()
    (folder.path / "a").rename(folder.path / "b")
    assert folder.catch_up() == [1, 2, 3, 4]
    (folder.path / "b").rename(folder.path / "_away")
    assert folder.catch_up() == [1, 2, 3, 4]
    (folder.path / "_away").rename(folder.path / "b")
    assert folder.catch_up() == [1, 2, 3, 4]


def test_a_rewritten_file_stops_the_job_until_it_is_told_what_to_do(aglet, folder):
    put(folder.path / "a.csv", "1\n2\n")
    folder.catch_up()
    put(folder.path / "a.csv", "3\n4\n5\n")
    assert "a.csv: it was rewritten after it had been read" in aglet.error(folder.script(settle_time="0s"))
    assert folder.catch_up(rewritten="read-again") == [1, 2, 3, 4, 5]
    put(folder.path / "a.csv", "6\n")
    assert folder.catch_up(rewritten="ignore") == [1, 2, 3, 4, 5]
    put(folder.path / "b.csv", "7")
    folder.catch_up()
    folder.append("b.csv", "0\n")
    assert "b.csv: line 1 was taken to be complete" in aglet.error(folder.script(settle_time="0s"))


@pytest.mark.parametrize(("kind", "start", "rest"), [("csv", "1\n2", "0\n"), ("json", '[{"n": 1}, {"n": 2', "0}]")])
def test_a_record_that_is_being_written_is_waited_for(aglet, folder, kind, start, rest):
    put(folder.path / "a", start)
    put(folder.path / "b.gz", gzip.compress(b"")[:5])
    job = aglet.start(sql=folder.script(kind, settle_time="1h"))
    job.wait_until(lambda: "committed 1 row" in job.stderr)
    job.kill()
    job = aglet.start(sql=folder.script(kind, settle_time="1h"))
    folder.append("a", rest)
    job.wait_until(lambda: "committed 1 row" in job.stderr)
    job.stop()
    assert folder.loaded() == [1, 20]


def test_catching_up_includes_a_last_line_without_its_end(folder):
    os.utime(put(folder.path / "a.csv", "1\n2"), (time.time() + 3600,) * 2)
    assert folder.catch_up(settle_time="300ms") == [1, 2]


def test_a_commit_does_not_grow_with_the_number_of_files(aglet, folder):
    def marks(generation):
        return list(aglet.warehouse.glob(f"t/.hoodie/**/{generation}-*.marks"))

    def grow(count):
        more = folder.path / "_more"
        for n in range(len(list(folder.path.glob("*/*"))), count):
            put(more / f"{n}.csv", f"{n}\n")
        more.rename(folder.path / str(count))

    grow(130)
    job = aglet.start(sql=folder.script())
    for generation in range(1, 11):
        job.wait_until(lambda generation=generation: marks(generation))
        grow(260 * generation)
    job.wait_until(lambda: not marks(1))
    job.stop()
    grow(2601)
    assert folder.catch_up() == list(range(2601))
    assert max(path.stat().st_size for path in aglet.warehouse.glob("t/.hoodie/*.commit")) < 16_000
    for path in marks("*"):
        path.write_bytes(path.read_bytes()[:-56])
    assert "the list of the files that were read is lost" in aglet.error(folder.script())


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
@pytest.mark.parametrize("kind", ["csv", "json"])
def test_no_row_is_lost_or_doubled_by_kills(aglet, folder, kind, seed):
    chance, total = random.Random(seed), 0

    def rows(count):
        nonlocal total
        total += count
        return "".join((f"{n}\n" if kind == "csv" else f'{{"n": {n}}}\n') for n in range(total - count, total))

    put(folder.path / "large", rows(300_000))
    put(folder.path / "large.gz", gzip.compress(rows(200_000).encode(), 1))
    for turn in range(6):
        job = aglet.start(sql=folder.script(kind, settle_time="50ms" if turn % 2 else "1h"))
        for number in range(60):
            os.utime(put(folder.path / ".new", rows(2)), (chance.randrange(10**9),) * 2)
            (folder.path / ".new").rename(folder.path / f"{chance.random()}-{number}")
            folder.append("log", rows(3))
        job.wait_until(lambda job=job: "committed" in job.stderr)
        time.sleep(chance.random() * 0.03)
        job.kill()
    aglet.sql(folder.script(kind, settle_time="0s"))
    found = aglet.query(TARGET + "SET 'execution.runtime-mode' = 'batch'; SELECT count(*), count(DISTINCT n) FROM t")
    assert list(found[0].values()) == [total, total]


def test_a_parquet_file_is_resumed_within_its_row_groups(aglet, folder):
    total = 3_000_000
    write_parquet(folder.path / "large", f"pa.table({{'n': pa.array(range({total}), pa.int32())}})", 100_000)
    script = folder.script("parquet", settle_time="0s")
    job = aglet.start(sql=script)
    job.wait_until(lambda: "committed" in job.stderr)
    job.kill()
    aglet.sql(script)
    found = aglet.query(TARGET + "SET 'execution.runtime-mode' = 'batch'; SELECT count(*), count(DISTINCT n) FROM t")
    assert list(found[0].values()) == [total, total]


def test_changes_reach_a_keyed_table_in_the_order_of_their_files(aglet, folder):
    for n in range(1, 30):
        change = {"before": {"id": 1, "n": n - 1}, "after": {"id": 1, "n": n}, "op": "u" if n > 1 else "c"}
        put(folder.path / f"part-{n}", json.dumps(change))
    columns = "id INT PRIMARY KEY NOT ENFORCED, n INT"
    for number, options in enumerate([{}, {"source.monitor-interval": "1s"}]):
        target = f"CREATE TABLE t ({columns}) WITH ('connector' = 'hudi', 'path' = '${{WAREHOUSE}}/{number}');"
        script = files_table(columns, folder.path, "debezium-json", options) + target
        assert aglet.query(script + "INSERT INTO t SELECT * FROM source; SELECT * FROM t") == [{"id": 1, "n": 29}]
