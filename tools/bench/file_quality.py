"""Aglet's base files beside those that Spark writes from the same rows: their size, and Spark's time to query them."""

from functools import partial
from pathlib import Path

from tools.bench import inputs, sweep
from tools.bench.measure import BenchmarkError, measure_spark
from tools.bench.result import Result, require
from tools.bench.runner import Runner
from tools.bench.shapes import SHAPES, Shape
from tools.peers.spark import Spark

CODECS = ("snappy", "gzip", "zstd")
QUERIES = {
    "a scan": "SELECT sum(customer), max(status), sum(price), max(note) FROM {}",
    "a lookup": "SELECT note FROM {} WHERE id = 777",
}
# Like Aglet's upsert it fills each file, where a bulk insert would leave one for each task.
SPARK_INSERT = inputs.SPARK_OPTIONS | {
    "hoodie.datasource.write.operation": "insert",
    "hoodie.copyonwrite.record.size.estimate": "40",
    "hoodie.copyonwrite.insert.split.size": "3000000",
}
ROUNDS = 25  # A lookup is short, and so its time varies much.
NOISE = 1.1


def _least_times_s(spark: Spark, query: str, folder: Path) -> list[float]:
    """On Aglet's table and on Spark's, in turns."""
    ours, theirs = (partial(spark.sql, query.format(view)) for view in ("ours", "theirs"))
    require(query, ours(), theirs())
    rounds = [[measure_spark(spark, folder, ask).wall_s for ask in (ours, theirs)] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def beside_spark(runner: Runner) -> Result:
    if not runner.with_peers:
        raise BenchmarkError("it needs Spark")
    source = sweep.write_inputs(runner, SHAPES["plain"], runner.rows // 5)[0]["load"]
    settings = {codec: {"hoodie.parquet.compression.codec": codec} for codec in CODECS}
    runs = {c: runner.aglet("shape", None, **sweep.script_values(Shape(options=settings[c]), source)) for c in CODECS}
    result = Result(runs["snappy"])
    with runner.spark() as spark:
        for codec, ours in runs.items():
            folder, options = runner.new_folder(), SPARK_INSERT | settings[codec]
            write = partial(spark.write, folder / "target", f"SELECT * FROM parquet.`{source}`", options)
            result.peers |= {codec: ours, f"Spark's {codec}": (theirs := measure_spark(spark, folder, write))}
            result.limit_ratio(ours.disk_mb / theirs.disk_mb, f"the size of Spark's with {codec}", 1)
            inputs.add_view(spark, "ours", ours.table)
            inputs.add_view(spark, "theirs", theirs.table)
            for name, query in QUERIES.items():
                ours_s, theirs_s = _least_times_s(spark, query, folder)
                result.limit_ratio(ours_s / theirs_s, f"the time of {name} of Spark's ({theirs_s:.2f} s)", NOISE)
    return result
