"""Filesystem tables."""

from tests.support.aglet import with_clause


def files_table(columns, path, kind, options=None, *, name="source", partitioned_by=None):
    partitions = f"PARTITIONED BY ({partitioned_by})" if partitioned_by else ""
    clause = with_clause({"connector": "filesystem", "path": path, "format": kind, **(options or {})})
    return f"CREATE TABLE {name} ({columns}) {partitions} {clause};\n"


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def tuples(rows):
    return [tuple(row.values()) for row in rows]
