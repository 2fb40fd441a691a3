"""The jobs of a process share one memory budget and one limit of open files."""

import os
import re
from collections import Counter
from pathlib import Path
from signal import SIGTERM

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
    """Starts so many endless INSERTs of rows of 4 kB, which commit when stopped, under a limit of open files."""
    processes = []

    def start(count, open_files):
        source = with_clause({"connector": "datagen", "rows-per-second": 50, "fields.v.length": 4000})
        inserts = "".join(f"INSERT INTO t{n} SELECT * FROM source;" for n in range(count))
        script = f"""SET 'aglet.memory' = '64mb'; SET 'execution.checkpointing.interval' = '1h';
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
    def figure(file, name):
        return int(re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{process.pid}/{file}").read_text())[1])

    process = start_jobs(200, open_files=1024)
    process.wait_until(lambda: (tmp_path / "t199").exists() and figure("io", "wchar") > 300 << 20, timeout_s=300)
    # Each job has about a megabyte of its own. With a budget for each, gigabytes would be held before any was written.
    assert figure("status", "VmHWM") >> 10 < 400
    process.signal(SIGTERM)
    logged = re.findall(r"`t(\d+)`: committed ([\d,]+) row", process.wait(timeout_s=300).stderr)
    committed = Counter({int(table): int(count.replace(",", "")) for table, count in logged})
    assert committed.total() * 4000 > 200 << 20
    counts = " UNION ALL ".join(f"SELECT {n} AS t, count(DISTINCT id) AS n FROM t{n}" for n in range(0, 100, 5))
    found = aglet.query(f"SET 'execution.runtime-mode' = 'batch'; {tables(tmp_path, 200)} {counts};")
    assert {row["t"]: row["n"] for row in found} == {n: committed[n] for n in range(0, 100, 5)}


def test_more_jobs_than_the_limit_of_open_files_allows_are_refused(start_jobs):
    process = start_jobs(4, open_files=260).wait(check=False)
    assert process.returncode == 1
    assert "may open only 260 files, and running 4 jobs takes up to 262; raise the hard limit" in process.stderr
