"""Real MySQL and MariaDB servers with row binlogs and GTIDs, on loopback."""

import getpass
import itertools
import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import pymysql
from pymysql.constants import CLIENT

from tools.peers.install import conda_package, debian_packages, installed, run
from tools.peers.process import LOG_NAME
from tools.peers.server import Server, free_ports

USER = "root"
PASSWORD = "abc123"
MARIADB = "mariadb"
VERSIONS = ("5.7", "8.0", "8.4", "9", MARIADB)
DEFAULT_VERSION = "8.0"  # Flink CDC 3.1 cannot read 8.4.

_server_ids = itertools.count(1)


def server_home(version: str = DEFAULT_VERSION) -> Path:
    if version != MARIADB:
        return conda_package(f"mysql-{version}", f"{'mysql' if version == '5.7' else 'mysql-server'}={version}")
    if shutil.which("apt-get"):  # conda-forge has no MariaDB server.
        return debian_packages(MARIADB, "mariadb-server-core", "mariadb-client-core") / "usr"
    if not (program := shutil.which("mariadbd")):
        raise RuntimeError("The tests need a MariaDB server: install one, so that mariadbd is on PATH")
    return Path(program).resolve().parents[1]


def _program(version: str, name: str) -> list[str]:
    home = server_home(version)
    found = [path for folder in ("bin", "sbin", "scripts") if (path := home / folder / name).exists()]
    if version != MARIADB:
        messages = [f"--lc-messages-dir={home}/share/mysql"] if version == "5.7" else []
        return [str(found[0]), "--no-defaults", *messages]
    libraries = os.pathsep.join(str(folder) for root in (home, home.parent) for folder in root.glob("lib/*-linux-gnu"))
    return ["env", f"LD_LIBRARY_PATH={libraries}", str(found[0]), "--no-defaults", f"--basedir={home}"]


def _mysqld(version: str, data: Path) -> list[str]:
    program = _program(version, "mariadbd" if version == MARIADB else "mysqld")
    return [*program, f"--user={getpass.getuser()}", f"--datadir={data}"]


def _small_server_flags(version: str) -> list[str]:
    redo_log = "--innodb-log-file-size=16M" if version in ("5.7", MARIADB) else "--innodb-redo-log-capacity=16M"
    return ["--innodb-buffer-pool-size=64M", redo_log, "--innodb-doublewrite=OFF"]


def _version_flags(version: str, data: Path) -> list[str]:
    """What it takes to have MySQL 8's defaults, and GTIDs."""
    gtids = ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]
    older = ["--log-bin=binlog", "--binlog-format=ROW", "--log-slave-updates", "--character-set-server=utf8mb4"]
    older += ["--max-allowed-packet=64M", "--explicit-defaults-for-timestamp"]
    if version == MARIADB:
        return [*older, f"--socket={data}/socket", f"--tmpdir={data}"]
    return [*gtids, "--socket=", *(older if version == "5.7" else ["--mysqlx=OFF"])]


def _template(version: str) -> Path:
    def initialize(folder: Path) -> None:
        folder.mkdir()
        data, script = folder / "data", folder / "users.sql"
        users = (
            f"CREATE USER {USER}@'%' IDENTIFIED BY '{PASSWORD}';\nGRANT ALL ON *.* TO {USER}@'%' WITH GRANT OPTION;\n"
        )
        if version == MARIADB:
            script.write_text(f"FLUSH PRIVILEGES;\n{users}")
            options = (
                "--force",
                "--skip-test-db",
                "--auth-root-authentication-method=socket",
                f"--extra-file={script}",
            )
            run(*_program(version, "mariadb-install-db"), f"--datadir={data}", *options, *_small_server_flags(version))
            return
        script.write_text(f"SET sql_log_bin = 0;\n{users}")
        run(*_mysqld(version, data), "--initialize-insecure", f"--init-file={script}", *_small_server_flags(version))
        (data / "auto.cnf").unlink()  # So that each copy gets a server UUID of its own.

    return installed(f"mysql-{version}-template", initialize) / "data"


class MySql:
    """A client of the server on 127.0.0.1:`port`."""

    def __init__(self, port: int) -> None:
        self.port = port

    def connect(self, database: str | None = None) -> Any:
        """A new autocommitting pymysql connection, which takes several statements at once."""
        return pymysql.connect(
            host="127.0.0.1",
            port=self.port,
            user=USER,
            password=PASSWORD,
            database=database,
            autocommit=True,
            ssl_disabled=True,
            client_flag=CLIENT.MULTI_STATEMENTS,
        )

    def sql(self, statements: str, database: str | None = None) -> list[tuple[Any, ...]]:
        """Runs the statements on a new connection, and returns the last one's rows."""
        with self.connect(database) as connection, connection.cursor() as cursor:
            cursor.execute(statements)
            rows = cursor.fetchall()
            while cursor.nextset():
                rows = cursor.fetchall()
            return list(rows)

    def client_command(self) -> list[str]:
        """MySQL's own command-line client, without TLS, which would only slow it."""
        client = conda_package("mysql-client-8.0", "mysql-client=8.0") / "bin" / "mysql"
        address = ["--host=127.0.0.1", f"--port={self.port}", f"--user={USER}", f"--password={PASSWORD}"]
        transport = ["--ssl-mode=DISABLED", "--get-server-public-key", "--loose-default-character-set=utf8mb4"]
        return [str(client), "--no-defaults", *address, *transport]


class MySqlServer(MySql):
    """A server on a free port, keeping its files in `data`, which is created if missing.

    It is small unless `flags` say otherwise, which win over all others.
    """

    def __init__(self, data: Path, flags: Sequence[str] = (), version: str = DEFAULT_VERSION) -> None:
        super().__init__(free_ports(1)[0])
        self.version = version
        self.flags = flags
        self._data = data.absolute()
        self._log = self._data / LOG_NAME
        self._server_id = next(_server_ids)
        self._server: Server | None = None
        if not data.exists():
            shutil.copytree(_template(version), data)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        command = [
            *_mysqld(self.version, self._data),
            *("--bind-address=127.0.0.1", f"--port={self.port}", "--skip-name-resolve", "--default-time-zone=+00:00"),
            *(f"--server-id={self._server_id}", "--innodb-flush-log-at-trx-commit=2", "--sync-binlog=0"),
            *_version_flags(self.version, self._data),
            *_small_server_flags(self.version),
            *self.flags,
        ]
        self._server = Server(
            command, os.environ, self._data, lambda: b"ready for connections" in self._log.read_bytes()
        )
        # pymysql can log in without TLS or an RSA library only once the server has cached the password.
        subprocess.run([*self.client_command(), "--execute=DO 0"], check=True, capture_output=True)

    def follow(self, source: MySql) -> None:
        """Becomes a replica, by GTID, of a server of the same version that still has all its binlogs."""
        if self.version in ("5.7", MARIADB):
            by_gtid = "MASTER_USE_GTID=slave_pos" if self.version == MARIADB else "MASTER_AUTO_POSITION=1"
            self.sql(
                f"CHANGE MASTER TO MASTER_HOST='127.0.0.1', MASTER_PORT={source.port}, MASTER_USER='{USER}', "
                f"MASTER_PASSWORD='{PASSWORD}', {by_gtid}; START SLAVE"
            )
        else:
            self.sql(
                f"CHANGE REPLICATION SOURCE TO SOURCE_HOST='127.0.0.1', SOURCE_PORT={source.port}, "
                f"SOURCE_USER='{USER}', SOURCE_PASSWORD='{PASSWORD}', SOURCE_AUTO_POSITION=1, GET_SOURCE_PUBLIC_KEY=1; "
                "START REPLICA"
            )

    def catch_up(self, source: MySql) -> None:
        """Waits until this replica has applied all that `source` has committed."""
        mariadb = self.version == MARIADB
        [(gtids,)] = source.sql("SELECT @@gtid_binlog_pos" if mariadb else "SELECT @@GLOBAL.gtid_executed")
        wait = "MASTER_GTID_WAIT" if mariadb else "WAIT_FOR_EXECUTED_GTID_SET"
        if self.sql(f"SELECT {wait}('{gtids}', 120)") != [(0,)]:
            raise RuntimeError(f"The replica did not catch up:\n{self._log.read_text()}")

    def promote(self) -> None:
        """Stops being a replica."""
        replica = "SLAVE" if self.version in ("5.7", MARIADB) else "REPLICA"
        self.sql(f"STOP {replica}; RESET {replica} ALL")

    def stop(self) -> None:
        """Shuts down cleanly. `start` brings the server back on the same port."""
        if self._server:
            self._server.stop(signal.SIGTERM)

    def kill(self) -> None:
        if self._server:
            self._server.stop()
