"""Starts a private MySQL and examples/mirror.sql, keeps changing the table, and shows that the Hudi table follows."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path
from typing import Any

from tools.environment import AGLET, ROOT
from tools.peers.mysql import PASSWORD, MySql, MySqlServer

SCRIPT = ROOT / "examples" / "mirror.sql"
PATIENCE_S = 60
CREATE_ORDERS = """
    CREATE DATABASE shop;
    CREATE TABLE shop.orders (
      id BIGINT AUTO_INCREMENT PRIMARY KEY, item VARCHAR(20), status VARCHAR(10), amount DECIMAL(10, 2))"""

Orders = list[tuple[Any, ...]]


def add_orders(mysql: MySql, count: int) -> int:
    items = random.choices(["lamp", "desk", "chair", "shelf"], k=count)
    values = ", ".join(f"('{item}', 'new', {random.randrange(100, 50000) / 100})" for item in items)
    return change(mysql, f"INSERT INTO orders (item, status, amount) VALUES {values}")


def change(mysql: MySql, statement: str) -> int:
    return int(mysql.sql(f"{statement}; SELECT ROW_COUNT()", "shop")[0][0])


def change_orders(mysql: MySql) -> str:
    inserted = add_orders(mysql, random.randrange(20, 60))
    updated = change(mysql, "UPDATE orders SET status = 'paid', amount = amount * 0.9 WHERE RAND() < 0.05")
    deleted = change(mysql, "DELETE FROM orders WHERE RAND() < 0.02")
    return f"{inserted} inserts, {updated} updates, {deleted} deletes"


def mirrored_orders(environment: dict[str, str]) -> Orders:
    """Reads the Hudi table with a second aglet. Gives no rows until the table exists."""
    if not Path(environment["MIRROR_PATH"], ".hoodie", "hoodie.properties").exists():
        return []
    definition = next(statement for statement in SCRIPT.read_text().split(";") if "CREATE TABLE mirror" in statement)
    command = [str(AGLET), "--format", "json", "-e", f"{definition}; SELECT * FROM mirror;"]
    query = subprocess.run(command, env=environment, capture_output=True, text=True)
    if query.returncode != 0:
        sys.exit(query.stderr)
    rows = [json.loads(line, parse_float=Decimal) for line in query.stdout.splitlines()]
    return sorted((row["id"], row["item"], row["status"], Decimal(row["amount"])) for row in rows)


def show_following(mysql: MySql, job: subprocess.Popen[bytes], environment: dict[str, str], changes: str) -> None:
    started = time.monotonic()
    expected = mysql.sql("SELECT * FROM shop.orders ORDER BY id")
    while mirrored_orders(environment) != expected:
        if job.poll() is not None or time.monotonic() - started > PATIENCE_S:
            sys.exit("The Hudi table does not follow MySQL.")
        time.sleep(0.05)
    print(
        f"MySQL: {changes:<38} Hudi: the same {len(expected)} rows {time.monotonic() - started:.1f} s later", flush=True
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev mirror", description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="how long to make changes (default: 10)")
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory(prefix="aglet-mirror-") as folder, MySqlServer(Path(folder, "mysql")) as mysql:
        mysql.sql(CREATE_ORDERS)
        existing = add_orders(mysql, 1000)
        variables = {"MYSQL_PORT": str(mysql.port), "MYSQL_PASSWORD": PASSWORD, "MIRROR_PATH": f"{folder}/orders"}
        environment = {**os.environ, **variables}
        print(f"MySQL is on 127.0.0.1:{mysql.port}. Running aglet -f {SCRIPT.relative_to(ROOT)}", flush=True)
        # Into a file, so that its progress line does not draw over ours.
        with open(Path(folder, "aglet.log"), "w") as log:
            job = subprocess.Popen([AGLET, "-f", SCRIPT], env=environment, stdout=log, stderr=log)
            try:
                show_following(mysql, job, environment, f"{existing} rows to begin with")
                deadline = time.monotonic() + seconds
                while time.monotonic() < deadline:
                    show_following(mysql, job, environment, change_orders(mysql))
            except KeyboardInterrupt:
                pass
            finally:
                job.terminate()
                print(f"Aglet stopped with status {job.wait()}.")
                if job.returncode != 0:
                    print(Path(log.name).read_text(), file=sys.stderr)
        return job.returncode


if __name__ == "__main__":
    sys.exit(main())
