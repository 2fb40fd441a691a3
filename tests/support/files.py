"""Filesystem tables."""

import subprocess

from tests.support.aglet import with_clause
from tools.peers import hudi_rs


def files_table(columns, path, kind, options=None, *, name="source", partitioned_by=None):
    partitions = f"PARTITIONED BY ({partitioned_by})" if partitioned_by else ""
    clause = with_clause({"connector": "filesystem", "path": path, "format": kind, **(options or {})})
    return f"CREATE TABLE {name} ({columns}) {partitions} {clause};\n"


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_parquet(path, table, group_rows):
    """Has pyarrow write the table that an expression over `pa`, `os` and `Decimal` gives."""
    command, environment = hudi_rs.command(path.parent)
    program = f"""import os, sys, pyarrow as pa, pyarrow.parquet as pq; from decimal import Decimal
pq.write_table({table}, sys.argv[1], row_group_size={group_rows}, data_page_size=10_000)"""
    subprocess.run([command[0], "-c", program, path], env=environment, check=True)
    return path


def tuples(rows):
    return [tuple(row.values()) for row in rows]
