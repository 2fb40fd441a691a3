"""A Hudi table that a test writes, reads and looks into."""

import json
import os

import pytest

from tests.support.aglet import with_clause
from tests.support.hudi_files import read_properties, read_timeline

COW, MOR = "COPY_ON_WRITE", "MERGE_ON_READ"
COLUMNS = "id INT PRIMARY KEY NOT ENFORCED, v STRING, p STRING"
ORDERED_COLUMNS = COLUMNS + ", ts BIGINT"
PAYLOADS = "org.apache.hudi.common.model."
NO_RETENTION = {"aglet.clean.min-retention": "0s"}
NO_COMPACTION = {"compaction.schedule.enabled": False}
PLANS_ONLY = {"compaction.async.enabled": False, "compaction.delta_commits": 1}
SHORT_TIMELINE = {"archive.min_commits": 3, "archive.max_commits": 4, "clean.retain_commits": 2}
SHORT_TIMELINE |= {"compaction.delta_commits": 2, "clustering.delta_commits": 2}
CLEAN_NOW = ["--min-retention", "0s", "--clean-retain-commits", "1"]
STREAM = {"read.streaming.enabled": True, "read.streaming.check-interval": 0}


def layouts(types=(COW, MOR), versions=None):
    """Runs a test for each `layout`: the options that choose a table's type and version.

    By default, only merge-on-read gets both kinds of timeline, since its logs are where they differ most.
    """
    cases = [
        pytest.param({"table.type": kind, "hoodie.write.table.version": version}, id=f"{kind[:4].lower()}-v{version}")
        for kind in types
        for version in versions or ((6, 9) if kind == MOR or len(types) == 1 else (6,))
    ]
    return pytest.mark.parametrize("layout", cases)


every_layout = layouts(versions=(5, 6, 8, 9))


class Deleted(tuple):
    """A row that deletes its key."""


def literal(value):
    return "NULL" if value is None else repr(value)


def updates(count):
    """So many commits to one row."""
    return [[(1, f"v{n}", "0")] for n in range(count)]


def generator(name, rows, first=1, rate=10**9, **fields):
    """Declares a datagen table (id, v, p) with ids from `first` on, or if `rows` is None, random ones forever."""
    options = {"connector": "datagen", "rows-per-second": rate, "fields.p.min": 0, "fields.p.max": 0}
    if rows is not None:
        options |= {"fields.id.kind": "sequence", "fields.id.start": first, "fields.id.end": first + rows - 1}
    options |= {"fields." + key.replace("_", "."): value for key, value in fields.items()}
    return f"CREATE TABLE {name} (id INT, v STRING, p INT) {with_clause(options)};"


class HudiTable:
    """It has `columns` and _hoodie_is_deleted, and is partitioned by p unless told otherwise."""

    def __init__(self, aglet, options=None, columns=COLUMNS, partitioned_by="p", name="t"):
        self.aglet, self.name, self.columns, self.partitioned_by = aglet, name, columns, partitioned_by
        self.path = aglet.warehouse / name
        self.options = {"connector": "hudi", "path": self.path, **(options or {})}
        self.names = ", ".join(column.split()[0] for column in columns.split(", "))

    def ddl(self, options=None):
        partitioning = f"PARTITIONED BY ({self.partitioned_by})" if self.partitioned_by else ""
        return f"""CREATE TABLE {self.name} ({self.columns}, _hoodie_is_deleted BOOLEAN) {partitioning}
            {with_clause(self.options | (options or {}))};"""

    def insert(self, rows, verb="INTO"):
        values = (f"({', '.join(map(literal, row))}, {isinstance(row, Deleted)})" for row in rows)
        return f"INSERT {verb} {self.name} VALUES {', '.join(values)};"

    def write(self, *commits, options=None, verb="INTO", **how):
        """Makes a commit of each list of rows, and returns the run."""
        return self.aglet.sql(self.ddl(options) + "".join(self.insert(rows, verb) for rows in commits), **how)

    def fill(self, source, options=None):
        """The script that writes a `generator` named g."""
        return f"""{source} {self.ddl(options)}
            INSERT INTO {self.name} (id, v, p) SELECT id, v, CAST(p AS STRING) FROM g;"""

    def start_job(self, options=None, interval="1ms", settings="", **fields):
        """Starts an endless INSERT of random rows."""
        script = self.fill(generator("g", None, **{"rate": 2000, "v_length": 8, **fields}), options)
        return self.aglet.start(sql=f"SET 'execution.checkpointing.interval' = '{interval}'; {settings} {script}")

    def select(self, options=None, what=None, where="TRUE"):
        return f"{self.ddl(options)} SELECT {what or self.names} FROM {self.name} WHERE {where};"

    def rows(self, options=None, what=None, where="TRUE"):
        """As sorted tuples."""
        return sorted((tuple(row.values()) for row in self.aglet.query(self.select(options, what, where))), key=key_of)

    def count(self, what="count(*)"):
        return self.rows(what=what)[0][0]

    def changes(self, start):
        """The changelog from that 'read.start-commit' on, as tuples in its order."""
        return [tuple(row.values()) for row in self.aglet.query(self.select(STREAM | {"read.start-commit": start}))]

    def command(self, name, *flags, **how):
        return self.aglet.run(name, "--path", self.path, *flags, **how)

    def inspect(self):
        return json.loads(self.command("inspect", "--format", "json").stdout)

    def properties(self):
        return read_properties(self.path / ".hoodie" / "hoodie.properties")

    def timeline(self, *actions, state="completed"):
        return [i for i in read_timeline(self.path) if i.state == state and (not actions or i.action in actions)]

    def commits(self):
        return self.timeline("commit", "deltacommit", "replacecommit")

    def pending(self):
        return self.timeline(state="requested") + self.timeline(state="inflight")

    def files(self, part=""):
        """The data files whose names have `part`, sorted."""
        found = []
        for folder, folders, names in os.walk(self.path):
            folders[:] = [name for name in folders if name != ".hoodie"]
            found += [self.path / folder / name for name in names if part in name and not name.startswith(".hoodie")]
        return sorted(found)


def key_of(row):
    return [(value is not None, value) for value in row]
