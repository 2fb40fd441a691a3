"""DuckDB and pyarrow, which make the sweep's inputs and show what Parquet itself costs. It runs as its own program."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tools.environment import ROOT
from tools.peers.install import python_packages

GZIP_LEVEL = 4  # Aglet's.


def _call(function: str, *arguments: object) -> Any:
    packages = python_packages("parquet", "duckdb==1.5.*", "pyarrow==25.*")
    done = subprocess.run(
        [sys.executable, "-m", "tools.peers.parquet"],
        input=json.dumps([function, arguments], default=str).encode(),
        env={**os.environ, "PYTHONPATH": f"{ROOT}:{packages}"},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


def query(*statements: str) -> list[Any]:
    """The first row of DuckDB's answer to the last statement."""
    return timed_query(*statements)[0]


def timed_query(*statements: str, runs: int = 1) -> tuple[list[Any], float]:
    """Also the median time that the statements took, each time in a new database of a DuckDB that has started."""
    row, wall_s = _call("query", runs, *statements)
    return row, wall_s


def floor_s(source: Path, table: Path, files: Sequence[Path], folder: Path) -> float:
    """The time to read `source`, and to write and sync the like of these files of the table in `folder`, on all cores.

    A Parquet file is encoded from its rows, with its codec and dictionaries. Any other is copied from memory.
    """
    return float(_call("floor", source, [(file, folder / file.relative_to(table)) for file in files]))


def _query(runs: int, *statements: str) -> Any:
    import duckdb

    times = []
    for _ in range(runs):
        with duckdb.connect() as connection:
            started = time.monotonic()
            row = [connection.execute(statement).fetchone() for statement in statements][-1]
            times.append(time.monotonic() - started)
    return row, statistics.median(times)


def _prepare(original: Path, copy: Path) -> Callable[[], None]:
    import pyarrow.parquet

    content, rows, options = b"", None, {}
    if original.suffix == ".parquet" and (file := pyarrow.parquet.ParquetFile(original)).num_row_groups:
        group = file.metadata.row_group(0)
        columns = [group.column(i) for i in range(group.num_columns)]
        encoded = [column.path_in_schema for column in columns if column.has_dictionary_page]
        rows, options = file.read(), {"compression": columns[0].compression, "use_dictionary": encoded}
        if options["compression"] == "GZIP":
            options["compression_level"] = GZIP_LEVEL
    else:
        content = original.read_bytes()

    def write() -> None:
        copy.parent.mkdir(parents=True, exist_ok=True)
        if rows is not None:
            pyarrow.parquet.write_table(rows, copy, **options)
        with copy.open("ab", buffering=0) as output:
            output.write(content)
            os.fsync(output.fileno())

    return write


def _floor(source: str, files: list[list[str]]) -> float:
    import pyarrow.parquet

    writes = [_prepare(Path(original), Path(copy)) for original, copy in files]
    os.sync()
    started = time.monotonic()
    pyarrow.parquet.ParquetFile(source).read()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda write: write(), writes))
    return time.monotonic() - started


if __name__ == "__main__":
    name, given = json.load(sys.stdin)
    print(json.dumps(_query(*given) if name == "query" else _floor(*given)))
