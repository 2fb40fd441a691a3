"""First loads along keys other than a dense integer."""

from tools.bench import inputs
from tools.bench.result import Result, check_rows
from tools.bench.runner import Runner

PEAK_MB = 500

# The key's columns in MySQL and as declared, and their values in the row numbered `id`.
KEYS = {
    "text": ("a VARCHAR(40)", "a STRING", "CONCAT(IF(id % 2, 'Order-', 'order-'), id)"),
    "uuid": ("a CHAR(36)", "a STRING", "BIN_TO_UUID(UNHEX(MD5(id)))"),
    "composite": ("a VARCHAR(9), b INT", "a STRING, b INT", "IF(id % 50, 'big', id % 997), id"),
    "sparse": ("a BIGINT", "a BIGINT", "IF(id < 63, 1 << id, -id)"),
}


def load(kind: str, runner: Runner) -> Result:
    stored, declared, values = KEYS[kind]
    key, table = "a, b" if "," in stored else "a", f"by_{kind}"
    if not runner.mysql.sql(f"SHOW TABLES FROM test LIKE '{table}'"):
        runner.mysql.sql(
            f"""SET sql_log_bin = 0; DROP TABLE IF EXISTS filling;
            CREATE TABLE filling ({stored}, name VARCHAR(100), PRIMARY KEY ({key}));
            INSERT INTO filling SELECT {values}, CONCAT('test', id)
            FROM ids WHERE id <= {runner.rows // 5} ORDER BY 1, 2;
            ANALYZE TABLE filling; RENAME TABLE filling TO {table}""",
            "test",
        )
    (expected,) = runner.mysql.sql(f"SELECT {', '.join(inputs.checksum(f'{key}, name'))} FROM test.{table}")
    result = Result(runner.aglet("snapshot-keys", TABLE=table, COLUMNS=declared, KEY=key))
    check_rows(runner, result.aglet, f"{key}, name", [int(value) for value in expected])
    result.compare_with_drain(runner.drain(table), at_most=2)
    result.limit_memory(PEAK_MB)
    return result
