"""Work that is far larger than the memory budget, beside a tenth of it."""

import json
import subprocess
from pathlib import Path

from tools.bench import inputs
from tools.peers.install import installed
from tools.peers.mysql import MySqlServer

MYSQL_FLAGS = [
    *("--innodb-buffer-pool-size=5G", "--binlog-expire-logs-seconds=0"),
    *("--innodb-doublewrite=OFF", "--performance-schema=OFF"),
]
# Depends on every value, in the SQL of both MySQL and Aglet.
CHECKSUM = "count(*), sum(id), sum(MOD(id * CAST(SUBSTRING(name, 5) AS {}), 1000003))"


def large_mysql(rows: int) -> Path:
    """The cached folder of a server's `data` after mysql/large.sql, with the table's checksum in expected.json."""

    def install(folder: Path) -> None:
        with MySqlServer(folder / "data", MYSQL_FLAGS) as server:
            script = f"SET @rows = {rows};" + (inputs.SCRIPTS / "mysql" / "large.sql").read_text()
            subprocess.run(server.client_command(), input=script.encode(), stderr=subprocess.PIPE, check=True)
            (found,) = server.sql(f"SELECT {CHECKSUM.format('SIGNED')} FROM test.large")
        (folder / "expected.json").write_text(json.dumps([int(value) for value in found]))

    return installed(f"bench-large-{rows}", install)
