"""The jobs of a process share one memory budget and one limit of open files."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest

from tests.support.aglet import Process, with_clause
from tools.environment import AGLET, ROOT

LAYOUTS = [{"table.type": "MERGE_ON_READ"}, {"table.type": "COPY_ON_WRITE"}, {"write.operation": "insert"}]


def tables(folder, count):
    return "".join(
        f"CREATE TABLE t{n} (id BIGINT PRIMARY KEY NOT ENFORCED, v STRING) "
        f"{with_clause({'connector': 'hudi', 'path': folder / f't{n}', **LAYOUTS[n % len(LAYOUTS)]})};\n"
        for n in range(count)
    )


@pytest.fixture
def start_jobs(tmp_path):
    """Starts so many endless INSERTs of rows of 4 kB, under a hard limit of open files."""
    processes = []

    def start(count, open_files):
        source = with_clause({"connector": "datagen", "rows-per-second": 40, "fields.v.length": 4000})
        inserts = "".join(f"INSERT INTO t{n} SELECT * FROM source;" for n in range(count))
        script = f"""SET 'aglet.memory' = '128mb'; SET 'execution.checkpointing.interval' = '5s';
            CREATE TABLE source (id BIGINT, v STRING) {source}; {tables(tmp_path, count)}
            EXECUTE STATEMENT SET BEGIN {inserts} END;"""
        (folder := tmp_path / "run").mkdir()
        (folder / "script.sql").write_text(script)
        command = ["sh", "-c", f'ulimit -n {open_files} && exec "$@"', "sh", ROOT / AGLET, "-f", folder / "script.sql"]
        processes.append(Process(command, folder, os.environ, ""))
        return processes[0]

    yield start
    for process in processes:
        process.kill()


def test_200_jobs_whose_rows_outgrow_the_budget_stay_near_it_and_lose_none(aglet, start_jobs, tmp_path):
    def committed():
        rows = Counter()
        for table, count in re.findall(r"`t(\d+)`: committed ([\d,]+) row", process.stderr):
            rows[int(table)] += int(count.replace(",", ""))
        return rows

    process = start_jobs(200, open_files=1024)
    process.wait_until(lambda: len(committed()) == 200, timeout_s=300)
    (peak_kb,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    process.stop()
    # The first commits alone have 400 MB. Each job has about a megabyte of its own.
    assert int(peak_kb) / 1024 < 350
    counts = " UNION ALL ".join(f"SELECT {n} AS t, count(DISTINCT id) AS n FROM t{n}" for n in range(0, 200, 10))
    found = aglet.query(f"SET 'execution.runtime-mode' = 'batch'; {tables(tmp_path, 200)} {counts};")
    assert {row["t"]: row["n"] for row in found} == {n: count for n, count in committed().items() if n % 10 == 0}


def test_more_jobs_than_the_limit_of_open_files_allows_are_refused(start_jobs):
    process = start_jobs(4, open_files=260).wait(check=False)
    assert process.returncode == 1
    assert "may open only 260 files, and running 4 jobs takes up to 262; raise the hard limit" in process.stderr
