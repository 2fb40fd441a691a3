"""Tables in memory as sources, and results as Arrow."""

import gc
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import pandas
import polars
import pyarrow as pa
import pytest

import aglet

TEXTS = ["", None, "short", "longer than the twelve bytes of a view: 灯"]
BYTES = [b"\xff\x00", None, b"ab"]
LISTS = [[1, None], None, [], [255]]
MOMENT = datetime(1969, 7, 20, 20, 17, 40)

# What is given, and the SQL type that must hold the same values.
EXACT = [
    (pa.array([True, None]), "BOOLEAN"),
    (pa.array([-128, None], pa.int8()), "TINYINT"),
    (pa.array([255, None], pa.uint8()), "SMALLINT"),
    (pa.array([2**16 - 1, None], pa.uint16()), "INT"),
    (pa.array([2**32 - 1, None], pa.uint32()), "BIGINT"),
    (pa.array([2**64 - 1, None, 0], pa.uint64()), "DECIMAL(20, 0)"),
    (pa.array([1.5, None]).cast(pa.float16()), "FLOAT"),
    (pa.array([Decimal("-1.25"), None], pa.decimal32(5, 2)), "DECIMAL(5, 2)"),
    (pa.array([Decimal("9" * 37 + ".9"), None], pa.decimal256(38, 1)), "DECIMAL(38, 1)"),
    (pa.array([Decimal(1200), None], pa.decimal128(2, -2)), "DECIMAL(4, 0)"),
    *((pa.array(TEXTS, type_), "STRING") for type_ in (pa.string(), pa.large_string(), pa.string_view())),
    *((pa.array(BYTES, type_), "BYTES") for type_ in (pa.large_binary(), pa.binary_view(), pa.binary(2))),
    (pa.array(['{"a": 1}', None], pa.json_()), "STRING"),
    (
        pa.DictionaryArray.from_arrays(pa.array([3, None, 1, 0], pa.uint32()), pa.array(TEXTS, pa.string_view())),
        "STRING",
    ),
    (pa.array([date(1, 1, 1), None], pa.date64()), "DATE"),
    (pa.array([time(23, 59, 59, 999_000), None], pa.time64("ns")), "TIME(3)"),
    (pa.array([MOMENT, None], pa.timestamp("s")), "TIMESTAMP(0)"),
    (pa.array([-1, None, 1_700_000_000_123_456_789], pa.timestamp("ns")), "TIMESTAMP(9)"),
    (pa.array([-1, None, 1_700_000_000_123_456_789], pa.timestamp("ns", "Asia/Tokyo")), "TIMESTAMP_LTZ(9)"),
    (pa.array([timedelta(days=-1, milliseconds=1), None], pa.duration("ns")), "INTERVAL SECOND(3)"),
    (pa.nulls(2), "NULL"),
    *((pa.array(LISTS, kind(pa.uint8())), "ARRAY<SMALLINT>") for kind in (pa.list_, pa.large_list, pa.list_view)),
    (pa.array([[1, 2], None, [3, None]], pa.list_(pa.int32(), 2)), "ARRAY<INT>"),
    (pa.array([[("a", 1), ("b", None)], None, []], pa.map_(pa.large_string(), pa.uint16())), "MAP<STRING, INT>"),
    (
        pa.array([{"a": TEXTS}, None, {"a": None}], pa.struct({"a": pa.list_(pa.string_view())})),
        "ROW<`a` ARRAY<STRING>>",
    ),
]


def rows(lake, query):
    return [tuple(row.values()) for row in lake.query(query).to_arrow().to_pylist()]


@pytest.mark.parametrize(("values", "sql_type"), EXACT, ids=[str(values.type) for values, _ in EXACT])
def test_values_come_back_as_they_were_given(lake, values, sql_type):
    # A slice that starts within a byte of the bitmap, then an empty chunk, and one that is read in several batches.
    long = pa.concat_arrays([values] * (17_000 // len(values)))
    column = pa.chunked_array([long[3:40], values[:0], long])
    lake.register("given", pa.table({"c": column}))
    assert rows(lake, "DESCRIBE given")[0][:2] == ("c", sql_type)
    result = lake.query("SELECT c FROM given").to_arrow()
    result.validate(full=True)
    if pa.types.is_timestamp(values.type):
        assert result["c"].cast(values.type) == column
    else:
        assert result["c"].to_pylist() == column.to_pylist()


@pytest.mark.parametrize(
    "data",
    [
        pa.table({"odd": pa.array([1], pa.decimal256(39, 0))}),
        pa.table({"odd": pa.array([(1, 2, 3)], pa.month_day_nano_interval())}),
        pa.table({"odd": pa.array([[{}]], pa.list_(pa.struct([])))}),
        pandas.DataFrame({"odd": pandas.period_range("2020-01", periods=1, freq="M")}),
        *(pandas.DataFrame({"odd": values}) for values in ([1, "a"], [1j], [2**70])),
        polars.DataFrame({"odd": polars.Series([1], dtype=polars.Int128)}),
        polars.DataFrame({"odd": polars.Series([object()], dtype=polars.Object)}),
    ],
)
def test_a_type_that_nothing_holds_is_refused_by_column(lake, data):
    with pytest.raises(aglet.UnsupportedError, match="column `odd`: no SQL type holds"):
        lake.register("given", data)


@pytest.mark.parametrize("type_", [pa.time64("us"), pa.duration("us"), pa.date64()])
def test_a_value_that_would_change_fails_its_statement_by_column(lake, type_):
    lake.register("given", pa.table({"id": [1, 2], "fine": pa.array([0, 1], type_)}))
    with pytest.raises(aglet.InvalidError, match="column `fine` does not fit"):
        lake.sql("INSERT INTO t SELECT id, CAST(fine AS STRING) FROM given")
    assert rows(lake, "SELECT count(*) FROM t") == [(0,)]
    assert rows(lake, "SELECT sum(id) FROM given") == [(3,)]


@pytest.mark.parametrize("make", [pa.table, pandas.DataFrame, polars.DataFrame, lambda d: pa.table(d).to_reader(999)])
def test_an_upsert_is_one_insert_and_the_later_row_wins(lake, make):
    lake.sql("INSERT INTO t VALUES (-1, 'kept'), (0, 'replaced')")
    lake.register("given", make({"id": [i % 100 for i in range(50_000)], "name": [f"n{i}" for i in range(50_000)]}))
    assert lake.sql("INSERT INTO t SELECT * FROM given").progress.rows_committed == 50_000
    assert rows(lake, "SELECT * FROM t ORDER BY id") == [(-1, "kept"), *((i, f"n{49_900 + i}") for i in range(100))]


def test_polars_own_layouts_reach_a_hudi_table(lake):
    moment = datetime(2024, 3, 31, 1, 30, 0, 123_456, UTC)
    frame = polars.DataFrame(
        {
            "id": polars.Series([1, 2], dtype=polars.UInt32),
            "kind": polars.Series(["a", None], dtype=polars.Categorical),
            "size": polars.Series(["L", "S"], dtype=polars.Enum(["S", "L"])),
            "seen": polars.Series([moment, None]).dt.cast_time_unit("ns").dt.convert_time_zone("Europe/Berlin"),
            "tags": [[{"tag": "x"}], None],
            "nothing": [None, None],
            "nothings": [[None], []],
        }
    )
    lake.register("given", frame)
    lake.sql("""
        CREATE TABLE wide (id BIGINT PRIMARY KEY NOT ENFORCED, kind STRING, size STRING, seen TIMESTAMP_LTZ(6),
          tags ARRAY<ROW<tag STRING>>, nothing DATE, nothings ARRAY<INT>) WITH ('connector' = 'hudi', 'path' = 'wide');
        INSERT INTO wide SELECT * FROM given""")
    expected = [(1, "a", "L", moment, [{"tag": "x"}], None, [None]), (2, None, "S", None, None, None, [])]
    assert rows(lake, "SELECT * FROM wide ORDER BY id") == expected
    assert rows(lake, "SELECT kind, nothing, count(*) FROM given GROUP BY kind, nothing ORDER BY kind") == [
        (None, None, 1),
        ("a", None, 1),
    ]


def test_a_slice_of_nested_columns_reaches_a_hudi_table(lake):
    data = [
        {"id": i, "odd": i % 2 == 1, "texts": TEXTS[: i % 5] or None, "row": {"text": TEXTS[i % 4]} if i % 7 else None}
        for i in range(20_000)
    ]
    lake.register("given", pa.Table.from_pylist(data)[13:])
    lake.sql("""
        CREATE TABLE nested (PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'hudi', 'path' = 'nested') LIKE given;
        INSERT INTO nested SELECT * FROM given""")
    assert lake.query("SELECT * FROM nested ORDER BY id").to_arrow().to_pylist() == data[13:]


def test_only_a_named_pandas_index_is_a_column(lake):
    frame = pandas.DataFrame({"id": [0, 1, 2, 3], "x": [0.5, float("nan"), 2.5, 3.5]})
    for given in (frame, frame.set_index("id"), frame.set_index("id", drop=False)):
        lake.register("given", given.iloc[[3, 0, 1]])
        assert rows(lake, "SELECT * FROM given") == [(3, 3.5), (0, 0.5), (1, None)]


def test_names_and_values_stay_text(lake):
    key = uuid.uuid4()
    lake.register("a`; DROP TABLE t", pa.table({"it's `x`": ["'); --"], "key": pa.array([key.bytes], pa.uuid())}))
    assert rows(lake, "SELECT `it's ``x```, `key` FROM `a``; DROP TABLE t`") == [("'); --", key.bytes)]


def test_what_is_no_table_is_refused(lake):
    with pytest.raises(TypeError, match="not dict"):
        lake.register("given", {"a": [1]})
    with pytest.raises(aglet.InvalidError, match="the column `a` is twice"):
        lake.register("given", pa.table([[1], [2]], names=["a", "a"]))
    with pytest.raises(aglet.InvalidError, match="struct"):
        lake.register("given", pa.chunked_array([[1]]))
    lake.sql("CREATE TEMPORARY VIEW taken AS SELECT 1")
    with pytest.raises(aglet.AlreadyExistsError):
        lake.register("taken", pa.table({"a": [1]}))


def test_a_table_is_freed_once_it_is_replaced_or_dropped(lake):
    def table():
        return pa.table({"id": pa.repeat(1, 100_000), "name": pa.nulls(100_000)})

    gc.collect()
    before = pa.total_allocated_bytes()
    lake.register("given", table())
    one = pa.total_allocated_bytes() - before
    job = lake.sql("INSERT INTO t SELECT * FROM given")
    lake.register("given", table())
    assert pa.total_allocated_bytes() - before == one > 0
    lake.sql("DROP TEMPORARY TABLE given")
    assert pa.total_allocated_bytes() == before and job.progress.done


def test_a_small_result_is_read_by_each_library_in_turn(lake):
    result = lake.query("INSERT INTO t VALUES (1, 'a'); SELECT * FROM t")
    lake.sql("DELETE FROM t")
    lake.register("again", result)
    assert polars.DataFrame(result).rows() == duckdb.sql("FROM result").fetchall() == [(1, "a")]
    assert pa.table(result) == pa.Table.from_batches(result) == result.to_arrow()
    assert rows(lake, "SELECT * FROM again") == [(1, "a")]
    assert lake.query("SELECT * FROM t").to_arrow().schema == pa.schema({"id": pa.int64(), "name": pa.string()})


LARGE = "SELECT id, REPEAT('x', 1000) AS filler, 1 / (id - {zero}) AS n FROM many"


def test_a_large_result_streams_once_and_leaves_the_connection_free(lake):
    lake.register("many", pa.table({"id": range(150_000)}))
    streamed, kept, stopped = (lake.query(LARGE.format(zero=-1)) for _ in range(3))
    assert not streamed.progress.done and streamed.progress.rows_written < 150_000
    stopped.stop()
    lake.sql("DROP TEMPORARY TABLE many")
    lake.close()

    assert duckdb.sql("SELECT count(*), sum(id) FROM streamed").fetchall() == [(150_000, sum(range(150_000)))]
    with pytest.raises(aglet.InvalidError, match="too large to be read twice"):
        streamed.to_arrow()
    assert len(kept.to_arrow()) == len(pa.table(kept)) == 150_000
    with pytest.raises(aglet.CancelledError):
        stopped.to_arrow()


def test_a_late_error_is_no_short_result(lake):
    lake.register("many", pa.table({"id": range(150_000)}))
    with pytest.raises(aglet.InvalidError, match="line 1: SELECT.*zero"):
        list(lake.query(LARGE.format(zero=149_999)))
    with pytest.raises(pa.ArrowInvalid, match="zero"):
        pa.table(lake.query(LARGE.format(zero=149_999)))
