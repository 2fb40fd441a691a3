"""Aglet, Spark, Flink and hudi-rs behind one interface, working on one table whose rows a dict predicts."""

import itertools
import json
import random
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from tests.support.aglet import with_clause
from tests.support.hudi_files import read_properties
from tools.peers import hudi_rs
from tools.peers.jvm import PeerError

FLINK, HUDI_RS = "flink", "hudi-rs"
# Each table version with the release that writes it by default. A number is Spark with that Hudi.
NATIVE_WRITERS = {5: FLINK, 6: "0.15.0", 8: "1.0.2", 9: "1.2.0"}
READERS = {
    5: [FLINK, "0.15.0", "1.0.2", "1.2.0"],
    6: [FLINK, "0.15.0", "1.0.2", "1.2.0"],
    8: ["1.0.2", "1.2.0", HUDI_RS],
    9: ["1.2.0", HUDI_RS],
}
SPARK_SHORT_RETENTION = {
    "hoodie.keep.min.commits": 2,
    "hoodie.keep.max.commits": 3,
    "hoodie.cleaner.commits.retained": 1,
    "hoodie.commits.archival.batch": 1,
}
NAMES = ("id", "ts", "name", "part")
COLUMNS = "id INT, ts BIGINT, name STRING, part STRING, _hoodie_is_deleted BOOLEAN"
QUERY_TYPE = "hoodie.datasource.query.type"


def tuples(rows):
    return sorted(tuple(row[name] for name in NAMES) for row in rows)


def values(rows, deleted=False):
    return ", ".join(f"({id}, {ts}, '{name}', '{part}', {deleted})" for id, ts, name, part in rows)


@dataclass
class Table:
    """Rows are (id, ts, name, part): the key, the ordering field, a value and the partition."""

    path: Path
    type: str
    version: int
    buckets: int | None = None
    model: dict = field(default_factory=dict)
    _clock: itertools.count = field(default_factory=lambda: itertools.count(1))
    _random: random.Random = field(default_factory=lambda: random.Random(7))

    @property
    def rows(self):
        return sorted(self.model.values())

    @property
    def timeline(self):
        return self.path / ".hoodie" / ("timeline" if self.version >= 8 else "")

    def new_rows(self, ids):
        """A later version of each of these keys."""
        ts = next(self._clock) * 10
        return [(id, ts, f"号{id} at {ts}", f"p{id % 2}") for id in ids]

    def upsert(self, engine, ids=None, **how):
        """By default changes a third of 30 keys, present or not. Returns the rows written."""
        rows = self.new_rows(ids or self._random.sample(range(30), 10))
        engine.upsert(self, rows, **how)
        self.model.update((row[0], row) for row in rows)
        return rows

    def delete(self, engine):
        rows = self.new_rows(self._random.sample(sorted(self.model), 3))
        engine.delete(self, rows)
        for id, *_ in rows:
            del self.model[id]
        return rows

    def check(self, *engines, query_type="snapshot"):
        for engine in engines:
            assert engine.read(self, {QUERY_TYPE: query_type}) == self.rows, f"{query_type} read by {engine.name}"

    def properties(self):
        return read_properties(self.path / ".hoodie" / "hoodie.properties")

    def instants(self, suffix):
        """The sorted start times of the active timeline's files whose names end like this."""
        return sorted(path.name[:17] for path in self.timeline.glob(f"[0-9]*{suffix}"))

    def pending_compactions(self):
        return sorted(set(self.instants(".compaction.requested")) - set(self.instants(".commit")))

    def file_groups(self):
        """The (partition, file id) of every base and log file."""
        paths = [*self.path.glob("p*/[!.]*.parquet"), *self.path.glob("p*/.[!.]*.log.*")]
        return {(path.parent.name, re.match(r"\.?([^_]*)", path.name)[1]) for path in paths}

    def flink_ddl(self, options):
        defaults = {
            "connector": "hudi",
            "path": self.path,
            "table.type": self.type,
            "index.type": self.buckets and "BUCKET",
            "hoodie.bucket.index.num.buckets": self.buckets,
            "compaction.schedule.enabled": False,
            "compaction.async.enabled": False,
        }
        definition = f"({COLUMNS}, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (part)"
        return f"CREATE TABLE t {definition} {with_clause(defaults | options)}"


# Every engine's upsert takes `compaction`: "schedule" leaves a plan pending, and "run" executes the pending plan, or
# else a new one.
SCHEDULE_AT_ONCE = {"compaction.schedule.enabled": True, "compaction.delta_commits": 1}


class AgletEngine:
    name = "Aglet"

    def __init__(self, aglet, zone="UTC", options=None):
        self._aglet = aglet
        self._environment = {"TZ": zone}
        self._options = options or {}

    def upsert(self, table, rows, compaction=None, options=None):
        self._insert(table, values(rows), (options or {}) | (SCHEDULE_AT_ONCE if compaction == "schedule" else {}))
        if compaction == "run":
            self.command("compact", table, *([] if table.pending_compactions() else ["--schedule"]))

    def delete(self, table, rows):
        self._insert(table, values(rows, deleted=True), {})

    def read(self, table, options):
        return tuples(self._aglet.query(f"{table.flink_ddl(options)}; SELECT * FROM t;", env=self._environment))

    def command(self, name, table, *arguments):
        self._aglet.run(name, "--path", table.path, *arguments, env=self._environment)

    def _insert(self, table, rows, options):
        ddl = table.flink_ddl({"hoodie.write.table.version": table.version} | self._options | options)
        self._aglet.sql(f"{ddl}; INSERT INTO t VALUES {rows};", env=self._environment)


class FlinkEngine:
    name = "Flink with Hudi 0.13"
    OPTIONS = {"write.tasks": 1, "compaction.tasks": 1, "read.tasks": 1}
    # Hudi 0.13.0's reader throws this when a log deletes a row of a base file, whoever wrote the table.
    DELETED_BASE_ROW = "NoSuchElementException: No value present in Option"
    # Its writer acknowledges an empty commit to a task that may have ended, which now and then fails the job.
    LATE_ACKNOWLEDGEMENT = "was lost. Triggering task failover"

    def __init__(self, flink, options=None):
        self._flink = flink
        self._options = self.OPTIONS | (options or {})

    def upsert(self, table, rows, compaction=None):
        scheduling = SCHEDULE_AT_ONCE if compaction and not table.pending_compactions() else {}
        self._flink.sql(self._writer_ddl(table, scheduling), f"INSERT INTO t VALUES {values(rows)}")
        if compaction == "run":
            self._compact(table, rows)

    def _compact(self, table, sample_rows, tries=8):
        # Only a batch job executes the plan before it ends. This one has no rows, because in batch mode Flink's index
        # misses stored keys, its own too.
        no_rows = f"SELECT * FROM (VALUES {values(sample_rows)}) AS v(id, ts, name, part, deleted) WHERE RAND() < 0"
        ddl = self._writer_ddl(table, {"compaction.async.enabled": True})
        try:
            self._flink.sql(ddl, f"INSERT INTO t {no_rows}", settings={"execution.runtime-mode": "batch"})
        except PeerError as error:
            if self.LATE_ACKNOWLEDGEMENT not in str(error) or tries == 1:
                raise
            self._compact(table, sample_rows, tries - 1)

    def delete(self, table, rows):
        changes = table.path.with_name("deletes.json")
        events = ({"op": "d", "before": dict(zip(NAMES, row, strict=True))} for row in rows)
        changes.write_text("\n".join(map(json.dumps, events)))
        source = with_clause({"connector": "filesystem", "path": changes, "format": "debezium-json"})
        self._flink.sql(
            self._writer_ddl(table, {}),
            f"CREATE TABLE deletes ({COLUMNS}) {source}",
            "INSERT INTO t SELECT * FROM deletes",
            settings={"table.exec.sink.upsert-materialize": "NONE"},
        )

    def read(self, table, options):
        try:
            return self.read_directly(table, options)
        except PeerError as error:
            if self.DELETED_BASE_ROW not in str(error):
                raise
        # Flink's compactor has no such fault, so it merges the logs instead, in a copy. It runs only after a write.
        copy = replace(table, path=Path(tempfile.mkdtemp(dir=table.path.parent)) / "t")
        shutil.copytree(table.path, copy.path)
        properties = copy.path / ".hoodie" / "hoodie.properties"
        # Version 6 has the same files, but Hudi 0.13 refuses to write it.
        properties.write_text(properties.read_text().replace("table.version=6", "table.version=5"))
        extra_row = (-1, 0, "", "p0")
        for _ in range(len(copy.pending_compactions()) + 1):
            self.upsert(copy, [extra_row], compaction="run")
        return [row for row in self.read_directly(copy, options) if row != extra_row]

    def read_directly(self, table, options):
        return tuples(self._flink.sql(table.flink_ddl(self._options | options), "SELECT * FROM t"))

    def _writer_ddl(self, table, options):
        return table.flink_ddl(self._options | {"index.bootstrap.enabled": not table.buckets} | options)


class SparkEngine:
    # What makes tiny writes quick.
    OPTIONS = {
        "hoodie.metadata.enable": False,
        "hoodie.embed.timeline.server": False,
        "hoodie.write.markers.type": "DIRECT",
    }

    def __init__(self, spark, release, options=None):
        self.name = f"Spark with Hudi {release}"
        self._spark = spark
        self._release = release
        self._options = self.OPTIONS | (options or {})

    def upsert(self, table, rows, compaction=None, options=None):
        pending = table.pending_compactions()
        options = dict(options or {})
        if compaction:
            key = "hoodie.compact.inline" if compaction == "run" else "hoodie.compact.schedule.inline"
            options |= {key: True, "hoodie.compact.inline.max.delta.commits": 100 if pending else 1}
        self._write(table, values(rows), options)

    def delete(self, table, rows):
        if self._release == "1.0.2":
            # Its delete operation writes the ordering value 0 as an int, and its own reader then throws on comparing
            # that with the long of a later insert.
            self._write(table, values(rows, deleted=True), {})
        else:
            self._write(table, values(rows), {"hoodie.datasource.write.operation": "delete"})

    def read(self, table, options):
        return tuples(self._spark.read(table.path, *NAMES, options=options))

    def call(self, procedure, table, op):
        options = ",".join(f"{key}={value}" for key, value in self._options.items())
        self._spark.sql(f"CALL {procedure}(op => '{op}', path => '{table.path}', options => '{options}')")

    def write_options(self, table, options):
        defaults = {
            "hoodie.table.name": "t",
            "hoodie.datasource.write.table.type": table.type,
            "hoodie.datasource.write.recordkey.field": "id",
            "hoodie.datasource.write.precombine.field": "ts",
            "hoodie.datasource.write.partitionpath.field": "part",
            "hoodie.index.type": table.buckets and "BUCKET",
            "hoodie.bucket.index.num.buckets": table.buckets,
            "hoodie.compact.inline": False,
        }
        if NATIVE_WRITERS[table.version] != self._release:
            defaults |= {"hoodie.write.table.version": table.version, "hoodie.write.auto.upgrade": False}
        return {key: value for key, value in (defaults | self._options | options).items() if value is not None}

    def _write(self, table, rows, options):
        # The conditions are never false: they make the columns nullable, as they are in Flink SQL.
        nullable = "if(a >= 0, {}, NULL) AS {}".format
        columns = map(nullable, ["bigint(b)", "c", "d", "e"], [*NAMES[1:], "_hoodie_is_deleted"])
        query = f"SELECT a AS id, {', '.join(columns)} FROM VALUES {rows} AS v(a, b, c, d, e)"
        self._spark.write(table.path, query, self.write_options(table, options))


class HudiRsEngine:
    name = "hudi-rs"

    def read(self, table, options):
        assert options[QUERY_TYPE] == "snapshot"
        command, environment = hudi_rs.command(table.path)
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return tuples(map(json.loads, done.stdout.splitlines()))
