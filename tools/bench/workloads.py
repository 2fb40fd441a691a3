"""Each workload: how it runs, how its rows are checked, and its targets.

Spark checks every value of Aglet's table. Without peers, Aglet only counts its own rows.
"""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tools.bench import (
    commands,
    commits,
    file_quality,
    files,
    inputs,
    kafka,
    key_loads,
    large,
    live,
    pipeline,
    python,
    queries,
    query_shapes,
    soak,
    spark_cluster,
    spark_driver,
    stores,
    sweep,
    threads,
    verify,
)
from tools.bench.measure import BenchmarkError, Measurement, measure_process, measure_spark
from tools.bench.result import DEFAULT_BUDGET_MB, Result, check_rows, inserted, require
from tools.bench.runner import Runner, last_row
from tools.bench.shapes import SHAPES
from tools.environment import AGLET
from tools.peers import hudi_rs

WARM_UP_ROWS = 1_000_000
NARROW_LOAD_PEAK_MB = 500

# Spelled so that MySQL and Spark give the same text: they print doubles and timestamps differently.
ORDER_COLUMNS = (
    "id, customer_id, status, amount, quantity, floor(weight * 1000000), token, note, `day`,"
    " timestampdiff(MICROSECOND, timestamp '2026-01-01 00:00:00', updated_at)"
)


def mirror(runner: Runner, workload: str, table: str, columns: str) -> Result:
    # Reading the table first also brings it into MySQL's buffer pool, for Aglet and its peers alike.
    (expected,) = runner.mysql.sql(f"SELECT {', '.join(inputs.checksum(columns))} FROM test.{table}")
    result = Result(runner.aglet(workload))
    check_rows(runner, result.aglet, columns, [int(value) for value in expected])
    return result


def narrow_snapshot(workload: str, runner: Runner, times_flink: int | None = None) -> Result:
    result = mirror(runner, workload, "mysql_cdc", "id, name")
    result.compare_with_drain(runner.drain("mysql_cdc"), at_most=2)
    result.limit_memory(NARROW_LOAD_PEAK_MB)
    if times_flink and runner.with_peers:
        result.compare_with_flink(runner.flink(workload, partial(inserted, runner.rows)), times_flink)
    return result


def snapshot_orders(runner: Runner) -> Result:
    result = mirror(runner, "snapshot-orders", "orders", ORDER_COLUMNS)
    result.compare_with_drain(runner.drain("orders"), at_most=None)
    if runner.with_peers:
        result.compare_with_flink(runner.flink("snapshot-orders", partial(inserted, runner.rows // 5)), 25)
    return result


def binlog(runner: Runner) -> Result:
    result = mirror(runner, "binlog", "live_orders", f"{ORDER_COLUMNS}, region")
    if runner.with_peers:
        flink = runner.flink("binlog", lambda commits: any(stats["partitionPath"] == "last" for stats in commits))
        result.compare_with_flink(flink, 25)
    return result


def generated_rows(runner: Runner, run: Measurement, keys: int) -> tuple[int, float | None]:
    """Checks datagen's invariants. Returns the row count and, if Spark read them, the mean of c0 scaled to 0..1."""
    if not runner.with_peers:
        return runner.count_with_aglet(run.folder / "script.sql"), None
    valid = f"id BETWEEN 1 AND {keys} AND length(s) = 20 AND " + " AND ".join(f"c{i} IS NOT NULL" for i in range(10))
    with runner.spark() as spark:
        expressions = ["count(*)", "count(DISTINCT id)", f"count_if({valid})", "avg(c0 / pow(2, 64) + 0.5)"]
        count, distinct_keys, valid_rows, mean_c0 = inputs.aggregate(spark, run.table, *expressions)
    require("counting distinct keys and valid rows", (distinct_keys, valid_rows), (count, count))
    return count, mean_c0


def bulk_insert(runner: Runner) -> Result:
    result = Result(runner.aglet("bulk-insert"))
    require("count(*)", generated_rows(runner, result.aglet, runner.rows)[0], runner.rows)
    if runner.with_peers:
        result.compare_with_flink(runner.flink("bulk-insert"), 10)
    return result


def upsert(runner: Runner) -> Result:
    result = Result(runner.aglet("upsert"))
    keys = runner.rows // 5
    count, mean_c0 = generated_rows(runner, result.aglet, keys)
    # A key is drawn k ~ Poisson(5) times and keeps the largest of k uniform values of c0, whose mean is k / (k + 1).
    # Both tolerances are about six standard deviations.
    drawn = 1 - math.exp(-5)
    if abs(count - keys * drawn) > 6 * math.sqrt(keys * (1 - drawn)):
        raise BenchmarkError(f"wrong result: {count} keys, expected about {keys * drawn:.0f}")
    if mean_c0 is not None and abs(mean_c0 - (1 / drawn - 1 / 5)) > 1.1 / math.sqrt(keys):
        raise BenchmarkError(f"wrong result: keys do not hold their largest c0, whose scaled mean is {mean_c0}")
    if runner.with_peers:
        result.compare_with_flink(runner.flink("upsert"), 25)
    return result


def sparse_upsert(runner: Runner) -> Result:
    load = runner.aglet("sparse-load")
    result = Result(runner.aglet("sparse-upsert", load.table), {"load": load})
    # Every key exists, so one that the index missed would add a row.
    require("count(*)", runner.count_with_aglet(result.aglet.folder / "script.sql"), runner.rows * 10)
    result.limit_memory(DEFAULT_BUDGET_MB)
    return result


def cow_upsert(runner: Runner) -> Result:
    source, expected = runner.spark_input(inputs.write_narrow_tables)
    result = Result(runner.aglet("cow-upsert", source / "target", UPDATES=source / "updates"))
    check_rows(runner, result.aglet, "id, name", expected["checksum"])
    if runner.with_peers:
        with runner.spark() as spark:
            warm_up, warm_up_rows = runner.new_folder(), min(WARM_UP_ROWS, runner.rows)
            inputs.write_narrow_tables(spark, warm_up, warm_up_rows)
            inputs.upsert_every_tenth_row(spark, warm_up / "target", warm_up_rows)
            folder = runner.new_folder(source / "target")
            work = partial(inputs.upsert_every_tenth_row, spark, folder / "target", runner.rows)
            result.compare_speed("Spark", measure_spark(spark, folder, work), 20)
    return result


def mor_read(runner: Runner) -> Result:
    source, expected = runner.spark_input(inputs.write_upserted_table)
    result = Result(runner.aglet("mor-read", source / "target"))
    require("Aglet's query", last_row((result.aglet.folder / "stdout").read_text()), expected["query"])
    if runner.with_peers:
        folder = runner.new_folder(source / "target")
        peer = measure_process(*hudi_rs.command(folder / "target", "c1", "s"), folder)
        require("hudi-rs's query", last_row((folder / "stdout").read_text()), expected["query"])
        result.compare_speed("hudi-rs", peer, 10)
    return result


def compaction(runner: Runner) -> Result:
    def compact(folder: Path) -> Measurement:
        runner.script("mor-read", folder)  # Declares the table, for check_rows.
        return measure_process([AGLET, "compact", "--path", folder / "target", "--schedule"], None, folder)

    source, expected = runner.spark_input(inputs.write_upserted_table)
    result = Result(runner.median(compact, source / "target"))
    check_rows(runner, result.aglet, inputs.WIDE_COLUMNS, expected["checksum"], "read_optimized")
    if runner.with_peers:
        with runner.spark() as spark:
            warm_up = runner.new_folder()
            inputs.write_upserted_table(spark, warm_up, min(WARM_UP_ROWS, runner.rows))
            inputs.compact(spark, warm_up / "target")
            folder = runner.new_folder(source / "target")
            work = partial(inputs.compact, spark, folder / "target")
            result.compare_speed("Spark", measure_spark(spark, folder, work), 10)
    return result


WORKLOADS: dict[str, Callable[[Runner], Result]] = {
    "snapshot-cow": partial(narrow_snapshot, "snapshot-cow"),
    "snapshot-mor": partial(narrow_snapshot, "snapshot-mor"),
    "snapshot-orders": snapshot_orders,
    **{f"snapshot-{kind}": partial(key_loads.load, kind) for kind in key_loads.KEYS},
    "binlog": binlog,
    "kafka": partial(kafka.debezium, "kafka"),
    "binlog-tables": live.many_tables,
    "huge-transaction": live.huge_transaction,
    "latency": live.latency,
    "bulk-insert": bulk_insert,
    "s3-load": stores.s3_load,
    "hdfs-load": stores.hdfs_load,
    "csv-load": partial(files.file_load, "csv"),
    "json-load": partial(files.file_load, "json"),
    "parquet-load": partial(files.file_load, "parquet"),
    "upsert": upsert,
    "sparse-upsert": sparse_upsert,
    "cow-upsert": cow_upsert,
    "mor-read": mor_read,
    "compaction": compaction,
    "small-join": queries.small_join,
    "filter": queries.filtered_copy,
    "stream-join": queries.stream_join,
    "stream-groups": queries.stream_groups,
    "state-commit": commits.with_much_state,
    "restart": commits.after_restart,
    "pipeline": pipeline.many_tables,
    "verify": verify.alone,
    "verify-mysql": verify.against_mysql,
}
# Run only when named, because each takes minutes or needs the wheel.
SLOW_WORKLOADS: dict[str, Callable[[Runner], Result]] = {
    "snapshot-mor-flink": partial(narrow_snapshot, "snapshot-mor", times_flink=50),
    "kafka-join": partial(kafka.debezium, "kafka-join"),
    "large-load": partial(large.beside_a_tenth, large.load),
    "large-backlog": partial(large.beside_a_tenth, large.backlog),
    "soak": soak.soak,
    "spark-cluster": spark_cluster.load_and_compaction,
    "spark-driver": spark_driver.many_tasks,
    **{f"sweep-{name}": partial(sweep.sweep, shape) for name, shape in SHAPES.items()},
    "single-rows": live.single_row_transactions,
    "s3-distant": partial(stores.s3_load, delay_s=0.03),
    "history": commits.with_long_history,
    "query-shapes": query_shapes.sweep,
    "commands": commands.all_commands,
    "threads": threads.one_and_two,
    "many-cores": threads.many,
    "file-quality": file_quality.beside_spark,
    "python-small": python.small,
    "python-large": python.large,
    "python-frame": python.frame_upsert,
    "python-arrow": python.to_arrow,
}
