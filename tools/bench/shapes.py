"""Shapes of table for the sweep. Each differs from the plain one in one respect."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

# A column's Flink type, and its value in DuckDB's SQL. There `n` numbers the row, `k` its key, and `r` is a hash of n.
Columns = Mapping[str, tuple[str, str]]

NUMBER = ("BIGINT", "r % 1000003")
TEXT = ("STRING", "md5(n::TEXT)")
WORD = ("STRING", "['new', 'paid', 'shipped', 'returned'][r % 4 + 1]")
PRICE = ("DECIMAL(12, 2)", "(r % 100000 / 100)::DECIMAL(12, 2)")
DAY = ("DATE", "DATE '2026-01-01' + (r % 365)::INT")
MERGE_ON_READ = {"table.type": "MERGE_ON_READ"}


@dataclass(frozen=True)
class Shape:
    """A table is loaded with one row for each key, and a fifth as many rows are then upserted."""

    share: float = 0.2  # Of the benchmarks' full number of rows.
    key: Columns = field(default_factory=lambda: {"id": ("BIGINT", "k")})
    values: Columns = field(default_factory=lambda: {"customer": NUMBER, "status": WORD, "price": PRICE, "note": TEXT})
    changed_key: str = "r % total"  # `total` is the number of keys loaded.
    partitions: int = 0
    options: Mapping[str, str] = field(default_factory=lambda: MERGE_ON_READ)
    with_flink: bool = False
    spark_options: Mapping[str, str] = field(default_factory=dict)  # What Spark calls the `options`.

    @property
    def columns(self) -> Columns:
        partition = {"part": ("STRING", f"'p' || hash(k) % {self.partitions}")} if self.partitions else {}
        return {**self.key, "n": ("BIGINT", "n"), **self.values, **partition}


def _with(name: str, value: str, in_spark: Mapping[str, str] | None = None) -> Shape:
    return Shape(options=MERGE_ON_READ | {name: value}, spark_options={name: value} if in_spark is None else in_spark)


def _long(pieces: int, piece: str) -> str:
    return f"array_to_string(list_transform(range({pieces}), lambda i: {piece}), '')"


def _wide(columns: int) -> Columns:
    kinds = (NUMBER, WORD, PRICE, DAY, ("DOUBLE", "r % 100000 / 7"))
    cycle = (kinds[i % len(kinds)] for i in range(columns))
    return {f"c{i}": (kind, value.replace("r %", f"r // {i + 1} %")) for i, (kind, value) in enumerate(cycle)}


SHAPES = {
    "plain": Shape(with_flink=True),
    "copy-on-write": Shape(options={}, with_flink=True),
    "wide": Shape(0.01, values=_wide(198), with_flink=True),
    "long-text": Shape(0.004, values={"body": ("STRING", _long(256, "'word' || hash(n, i) % 9973 || ' and also '"))}),
    "blobs": Shape(0.0002, values={"body": ("BYTES", f"unhex({_long(4096, 'md5(hash(n, i)::TEXT)')})")}),
    "decimals": Shape(values={f"d{p}": (f"DECIMAL({p}, 2)", f"(r % 99999)::DECIMAL({p}, 2)") for p in (9, 18, 38)}),
    "nested": Shape(
        0.1,
        values={
            "tags": ("ARRAY<STRING>", f"[{WORD[1]}, 'tag' || r % 100]"),
            "place": ("ROW<city STRING, code BIGINT>", "{'city': 'city' || r % 1000, 'code': r % 99991}"),
            "counts": ("MAP<STRING, BIGINT>", "MAP {'seen': r % 100, 'sold': r % 7}"),
        },
    ),
    "uuid-key": Shape(key={"id": ("STRING", "md5(k::TEXT)::UUID::TEXT")}, with_flink=True),
    "composite-key": Shape(key={"shop": ("STRING", "'shop' || k % 100"), "id": ("BIGINT", "k // 100")}),
    "hot-keys": Shape(changed_key="r % 100"),
    "ascending-keys": Shape(changed_key="n"),
    "partitions-1": Shape(partitions=1),
    "partitions-100": Shape(partitions=100, with_flink=True),
    "partitions-10000": Shape(partitions=10_000),
    "version-5": _with("hoodie.write.table.version", "5", {"hoodie.write.table.version": "6"}),  # Its oldest.
    **{f"version-{version}": _with("hoodie.write.table.version", str(version)) for version in (8, 9)},
    "bucket-index": _with(
        "index.type", "BUCKET", {"hoodie.index.type": "BUCKET", "hoodie.bucket.index.num.buckets": "4"}
    ),
    "partition-index": replace(_with("index.global.enabled", "false", {}), partitions=100),
    "changelog": _with("changelog.enabled", "true", {}),  # Spark writes none.
    "ordered": _with("precombine.field", "n", {"hoodie.datasource.write.precombine.field": "n"}),
    **{codec: _with("hoodie.parquet.compression.codec", codec) for codec in ("gzip", "zstd")},
}
