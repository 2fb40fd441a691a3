"""Real Flink 1.16 with Hudi 0.13 (table version 5) Flink CDC 3.1 and Kafka's connector, in one JVM."""

import shutil
import sys
import tarfile
from collections.abc import Mapping
from pathlib import Path

from tools.peers.install import SOURCES, installed, listed_jars, maven_jars, run
from tools.peers.jvm import (
    JVM_FLAGS,
    QUICK_START_FLAGS,
    PeerError,
    RequestServer,
    Row,
    java_home,
    jvm_environment,
    loopback_shims,
)
from tools.peers.metastore import HIVE_2, hive_jars

VERSION = "1.16.3"


def _install_flink(folder: Path) -> None:
    run(sys.executable, "-m", "pip", "download", "--no-deps", "--dest", folder, f"apache-flink-libraries=={VERSION}")
    (archive,) = folder.glob("*.tar.gz")
    with tarfile.open(archive) as contents:
        for member in contents:
            path = Path(member.name)
            # Hudi's bulk_insert needs the planner itself, which flink-jars.txt lists, in place of its loader.
            if path.match("deps/lib/*.jar") and "planner-loader" not in path.name or path.match("deps/opt/*.jar"):
                contents.extract(member.replace(name=path.name), folder, filter="data")
    archive.unlink()


def _class_path() -> str:
    jars = listed_jars("flink-jars", "flink-jars.txt")
    flink = installed(f"flink-libraries-{VERSION}", _install_flink)
    kafka = maven_jars("flink-kafka", ["org.apache.flink:flink-sql-connector-kafka:1.16.1"])
    # Hudi's delete blocks need its Kryo 4 ahead of Flink's Kryo 2.
    return f"{loopback_shims()}:{jars}/kryo-shaded-4.0.2.jar:{flink}/*:{jars}/*:{kafka}/*"


def _java(folder: Path) -> tuple[list[str], dict[str, str]]:
    """The start of a command line, and its environment, for a Flink whose scratch files go in `folder`."""
    configuration = shutil.copy(SOURCES / "flink-conf.yaml", folder)
    with open(configuration, "a") as file:
        print(f"state.checkpoints.dir: file://{folder}/checkpoints", file=file)
    command = [
        str(java_home() / "bin" / "java"),
        *JVM_FLAGS,
        f"-Djava.io.tmpdir={folder}",
        f"-Dlog4j.configurationFile={SOURCES / 'log4j2.properties'}",
    ]
    return command, jvm_environment() | {"FLINK_CONF_DIR": str(folder)}


def sql_client(script: Path, folder: Path) -> tuple[list[str], dict[str, str]]:
    """The command and environment that run `script` in Flink's own client. A failure prints [ERROR] and exits 0."""
    java, environment = _java(folder)
    client = ["-cp", _class_path(), "org.apache.flink.table.client.SqlClient", "-f", str(script)]
    return [*java, "-Xmx12g", "-XX:+UseParallelGC", *client], environment


class Flink(RequestServer):
    """One JVM, started in the background. Each call is a fresh session, and a statement that fails raises PeerError."""

    def __init__(self, folder: Path) -> None:
        class_path, source = _class_path(), SOURCES / "FlinkServer.java"
        javac = [str(java_home() / "bin" / "javac"), "-proc:none", "-cp", class_path]
        classes = installed("flink-server", lambda folder: run(*javac, "-d", folder, source), source.read_text())
        java, environment = _java(folder)
        # Hive's client is for Hudi's catalog.
        server = ["-cp", f"{classes}:{class_path}:{hive_jars(HIVE_2)}/*", "FlinkServer"]
        super().__init__([*java, "-Xmx3g", *QUICK_START_FLAGS, *server], environment, folder)

    def sql(self, *statements: str, settings: Mapping[str, str] | None = None) -> list[Row]:
        """Runs each statement to its end, and returns the last one's rows."""
        return [change["row"] for change in self._start(statements, settings)]

    def changes(self, *statements: str, settings: Mapping[str, str] | None = None) -> list[tuple[str, Row]]:
        """Like sql, with each row's kind."""
        return [(change["kind"], change["row"]) for change in self._start(statements, settings)]

    def start_query(self, *statements: str, settings: Mapping[str, str] | None = None) -> None:
        """Leaves the last statement, an endless SELECT, running until the next call of sql or start_query."""
        self._start(statements, settings, limit=0)

    def cancel_insert(self) -> None:
        """Cancels the INSERT that start_query began, and waits until its job has ended."""
        try:
            self.sql()
        except PeerError as error:
            if "JobCancellationException" not in error.cause:
                raise
        self.sql("SHOW CATALOGS")  # so that the next call does not meet that job again

    def next_changes(self, count: int) -> list[tuple[str, Row]]:
        """Waits for that many more rows of the running query, each with its kind: +I, -U, +U or -D."""
        return [(change["kind"], change["row"]) for change in self.request(limit=count)]

    def _start(self, statements: tuple[str, ...], settings: Mapping[str, str] | None, **limit: int) -> list[Row]:
        return self.request(statements=statements, settings={"parallelism.default": "1", **(settings or {})}, **limit)
