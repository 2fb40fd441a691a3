"""Real MySQL 8.0 with row binlogs and GTIDs, on loopback."""

import getpass
import shutil
import socket
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import pymysql
from pymysql.constants import CLIENT

from tools.peers.install import conda_package, installed, run

USER = "root"
PASSWORD = "abc123"
SMALL_SERVER_FLAGS = ("--innodb-buffer-pool-size=64M", "--innodb-redo-log-capacity=16M", "--innodb-doublewrite=OFF")


def server_home() -> Path:
    return conda_package("mysql-8.0", "mysql-server=8.0")  # Flink CDC 3.1 cannot read 8.4.


def _mysqld(data: Path) -> list[str]:
    return [str(server_home() / "bin" / "mysqld"), "--no-defaults", f"--user={getpass.getuser()}", f"--datadir={data}"]


def _initialize_template(folder: Path) -> None:
    folder.mkdir()
    script = folder / "users.sql"
    script.write_text(
        f"SET sql_log_bin = 0;\nCREATE USER {USER}@'%' IDENTIFIED BY '{PASSWORD}';\n"
        f"GRANT ALL ON *.* TO {USER}@'%' WITH GRANT OPTION;\n"
    )
    run(*_mysqld(folder / "data"), "--initialize-insecure", f"--init-file={script}", *SMALL_SERVER_FLAGS)
    (folder / "data" / "auto.cnf").unlink()  # So that each copy gets a server UUID of its own.


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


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
        transport = ["--ssl-mode=DISABLED", "--get-server-public-key", "--default-character-set=utf8mb4"]
        return [str(client), "--no-defaults", *address, *transport]


class MySqlServer(MySql):
    """A server on a free port, keeping its files in `data`, which is created if missing. Later `flags` win."""

    def __init__(self, data: Path, flags: Sequence[str] = SMALL_SERVER_FLAGS) -> None:
        super().__init__(_free_port())
        self._data = data
        self._flags = flags
        self._process: subprocess.Popen[bytes] | None = None
        if not data.exists():
            shutil.copytree(installed("mysql-8.0-template", _initialize_template) / "data", data)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        log = self._data / "server.log"
        command = [
            *_mysqld(self._data),
            *("--bind-address=127.0.0.1", f"--port={self.port}", "--socket=", "--mysqlx=OFF", "--skip-name-resolve"),
            *("--server-id=1", "--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--default-time-zone=+00:00"),
            *("--innodb-flush-log-at-trx-commit=2", "--sync-binlog=0"),
            *self._flags,
        ]
        with log.open("w") as output:
            # In a session of its own, so that Ctrl-C leaves the order of stopping to us.
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )
        deadline = time.monotonic() + 120
        while b"ready for connections" not in log.read_bytes():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"MySQL did not start:\n{log.read_text()}")
            time.sleep(0.05)
        # pymysql can log in without TLS or an RSA library only once the server has cached the password.
        subprocess.run([*self.client_command(), "--execute=DO 0"], check=True, capture_output=True)

    def stop(self) -> None:
        """Shuts down cleanly. `start` brings the server back on the same port."""
        if self._process:
            self._process.terminate()
            self._process.wait()

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
