"""hudi-rs 0.5, the native reader. It runs as a program of its own, which prints one row of JSON a line."""

import json
import os
import sys
from pathlib import Path

from tools.environment import ROOT
from tools.peers.install import python_packages


def command(table: Path, *maximum_of: str) -> tuple[list[str], dict[str, str]]:
    """The command and environment that print the table's rows, or else their count and these columns' maximums."""
    packages = python_packages("hudi-rs", "hudi==0.5.*")
    environment = {**os.environ, "PYTHONPATH": f"{ROOT}:{packages}"}
    return [sys.executable, "-m", "tools.peers.hudi_rs", str(table), *maximum_of], environment


def main(path: str, *maximum_of: str) -> None:
    import pyarrow
    import pyarrow.compute
    from hudi import HudiReadOptions, HudiTableBuilder

    options = HudiReadOptions().with_projection(list(maximum_of)) if maximum_of else HudiReadOptions()
    table = pyarrow.Table.from_batches(HudiTableBuilder.from_base_uri(path).build().read(options))
    if maximum_of:
        rows = [{"count": len(table)} | {name: pyarrow.compute.max(table[name]).as_py() for name in maximum_of}]
    else:
        rows = table.select([name for name in table.column_names if not name.startswith("_hoodie_")]).to_pylist()
    for row in rows:
        print(json.dumps(row, default=str))


if __name__ == "__main__":
    main(*sys.argv[1:])
