"""The formats: Flink's recorded answers, what Debezium really writes, metadata, limits and rejects."""

import base64
import json
import stat

import pytest

from tests.support.files import files_table, put, tuples
from tools import format_files


@pytest.mark.parametrize("path", format_files.FILES, ids=lambda path: path.stem)
def test_messages_are_read_as_flink_reads_them(aglet, tmp_path, path):
    tables, rejects = format_files.read(path), put(tmp_path / "rejects", "")
    definitions, queries = format_files.prepare(tables, tmp_path, f"'aglet.rejects.path' = '{rejects}'")
    rows = aglet.query(";\n".join(definitions + queries))
    answers = format_files.answers((row.get("op", "+I"), row["name"], row["cells"]) for row in rows)
    for line in rejects.read_text().splitlines():
        answers[json.loads(line)["place"].split(",")[0].rsplit("/", 1)[1]] = "rejected"
    wrong = []
    for number, table in enumerate(tables):
        for index, case in enumerate(table.cases):
            ours, flink = answers[f"{number}-{index}"], case.answers["flink"]
            if ours != case.answers.get("aglet", flink) or case.answers.get("aglet") == flink:
                wrong.append((table.heading, case, ours))
    assert not wrong


def lines(*messages):
    return "".join(json.dumps(message) + "\n" for message in messages)


def created(row, **more):
    return {"before": None, "after": row, "op": "c", **more}


def digits(number):
    return base64.b64encode(number.to_bytes(number.bit_length() // 8 + 1, signed=True)).decode()


def with_schema(*fields):
    """A change with Kafka Connect's schema, from each field's name, logical type, value and perhaps scale."""
    described = [
        {"field": name, "name": kind, "parameters": {"scale": str(scale[0])} if scale else None}
        for name, kind, _, *scale in fields
    ]
    schema = {"type": "struct", "fields": [{"field": image, "fields": described} for image in ("before", "after")]}
    return {"schema": schema, "payload": created({name: value for name, _, value, *_ in fields})}


def test_debeziums_schema_says_how_to_read_times_and_decimals(aglet, tmp_path):
    decimal, time = "org.apache.kafka.connect.data.Decimal", "io.debezium.time."
    first = with_schema(
        ("d", time + "Date", -1),
        ("t", time + "MicroTime", 3_723_000_000),
        ("ts", time + "Timestamp", 1_700_000_000_123),
        ("z", time + "ZonedTimestamp", "2023-11-14T23:13:20+01:00"),
        ("m", decimal, digits(-12345), 2),
        ("n", decimal, digits(2**63 - 1), 0),
    )
    altered = with_schema(
        ("ts", time + "MicroTimestamp", -1),
        ("m", "io.debezium.data.VariableScaleDecimal", {"scale": 3, "value": digits(1500)}),
        ("n", None, "1234"),
    )
    path = put(tmp_path / "in.json", lines(first, altered, first))
    columns = "d DATE, t TIME, ts TIMESTAMP(6), z TIMESTAMP_LTZ(0), m DECIMAL(9, 3), n BIGINT"
    table = files_table(columns, path, "debezium-json", {"debezium-json.schema-include": True})
    row = ("+I", "1969-12-31", "01:02:03", "2023-11-14 22:13:20.123000", "2023-11-14 22:13:20", -123.45, 2**63 - 1)
    other = ("+I", None, None, "1969-12-31 23:59:59.999999", None, 1.5, 1234)
    assert tuples(aglet.query(table + "SELECT * FROM source")) == [row, other, row]


def test_without_debeziums_schema_options_say_it(aglet, tmp_path):
    path = put(tmp_path / "in.json", lines(created({"a": 1_000, "b": 1_000_000, "m": digits(1883)})))

    def script(**options):
        own = {"aglet.debezium-json." + key.replace("_", "-"): value for key, value in options.items()}
        columns = "a TIMESTAMP(0), b TIMESTAMP(0), m DECIMAL(5, 2)"
        return files_table(columns, path, "debezium-json", own) + "SELECT * FROM source"

    assert "`a`: '1000' is a number of an unknown unit; set 'aglet.debezium-json.epoch-unit'" in aglet.error(script())
    assert "decimal.handling.mode=string" in aglet.error(script(epoch_unit="millis"))
    assert "must list seconds" in aglet.error(script(epoch_unit="m=millis"))
    rows = aglet.query(script(epoch_unit="b=micros, millis", decimal_encoding="base64"))
    assert tuples(rows) == [("+I", "1970-01-01 00:00:01", "1970-01-01 00:00:01", 18.83)]


@pytest.mark.parametrize(
    ("kind", "options", "message", "cause"),
    [
        ("debezium-json", {}, with_schema(("id", None, 1)), "set 'debezium-json.schema-include' = 'true'"),
        ("debezium-json", {"debezium-json.schema-include": True}, created({"id": 1}), "schema-include' = 'false'"),
        ("debezium-json", {}, created({"id": 1}, op="u"), 'an update has no "before" row'),
        ("debezium-json", {}, {"op": "t"}, "the source table was truncated"),
        ("debezium-json", {}, {"ddl": "DROP TABLE t"}, "a change of schema"),
        ("debezium-json", {}, {"id": 1}, "the format 'json' reads"),
        ("json", {}, created({"id": 1}), "none of the declared columns; its first key is 'before'"),
        ("json", {"json.fail-on-missing-field": True}, {"id": 1}, "no key for the column `v`"),
        ("json", {}, {"v": "a"}, "`id` is NOT NULL"),
        ("json", {}, {"ID": 1, "Id": 2}, "only in letter case"),
        ("json", {}, {"id": 1, "v": json.loads("[" * 501 + "]" * 501)}, "nested more than 500 deep"),
        ("json", {"json.ignore-parse-error": True}, {}, "did you mean 'json.ignore-parse-errors'"),
        ("avro", {}, {}, "the format 'avro' is not supported"),
    ],
)
def test_what_cannot_be_read_stops_with_its_cause(aglet, tmp_path, kind, options, message, cause):
    table = files_table("id INT NOT NULL, v STRING", put(tmp_path / "in", lines(message)), kind, options)
    assert cause in aglet.error(table + "SELECT * FROM source")


@pytest.mark.parametrize(
    ("kind", "message", "metadata"),
    [
        (
            "debezium-json",
            {"before": {"id": 1}, "after": {"id": 1}, "source": {"db": "d\n", "ts_ms": 1000}, "op": "u", "ts_ms": 2},
            {
                "STRING METADATA FROM 'source.database'": "d\n",
                "STRING METADATA FROM 'source.table'": None,
                "TIMESTAMP(3) METADATA FROM 'source.timestamp'": "1970-01-01 00:00:01.000",
                "TIMESTAMP_LTZ(3) METADATA FROM 'ingestion-timestamp'": "1970-01-01 00:00:00.002",
                "MAP<STRING, STRING> METADATA FROM 'source.properties'": {"db": "d\n", "ts_ms": "1000"},
            },
        ),
        (
            "canal-json",
            {"data": [{"id": 1}], "old": [{}], "type": "UPDATE", "pkNames": ["id"], "sqlType": {"id": 4}, "es": 1000},
            {
                "ARRAY<STRING> METADATA FROM 'pk-names'": ["id"],
                "MAP<STRING, INT> METADATA FROM 'sql-type'": {"id": 4},
                "TIMESTAMP_LTZ(3) METADATA FROM 'event-timestamp'": "1970-01-01 00:00:01.000",
            },
        ),
        (
            "maxwell-json",
            {"data": {"id": 1}, "old": {}, "type": "update", "table": "t", "ts": 60},
            {
                "STRING METADATA FROM 'table'": "t",
                "TIMESTAMP_LTZ(3) METADATA FROM 'ingestion-timestamp'": "1970-01-01 00:01:00.000",
            },
        ),
    ],
)
def test_both_rows_of_an_update_get_the_envelopes_metadata(aglet, tmp_path, kind, message, metadata):
    columns = ", ".join(["id INT", *(f"m{i} {column}" for i, column in enumerate(metadata))])
    rows = aglet.query(files_table(columns, put(tmp_path / "in", lines(message)), kind) + "SELECT * FROM source")
    assert tuples(rows) == [(op, 1, *metadata.values()) for op in ("-U", "+U")]


def test_rejects_are_counted_and_kept_whole_in_a_private_file(aglet, tmp_path):
    bad = [b'{"id": 2, "tags": ["a", {"cut": ', b'{"id": 3, "tags": ["\xff"]}', b'{"tags": ["b"], "id": "x"}']
    path = put(tmp_path / "in.json", b"\n".join([b'{"id": 1}', *bad, b'{"id": 5, "tags": ["c"]}']))
    columns = "id INT, tags ARRAY<STRING>"
    assert f"{path}, line 2: not valid JSON" in aglet.error(files_table(columns, path, "json") + "SELECT * FROM source")

    table = files_table(columns, path, "json", {"json.ignore-parse-errors": True})
    home = {"HOME": str(tmp_path), "XDG_STATE_HOME": ""}
    kept = tmp_path / ".local/state/aglet/rejects/source.jsonl"
    run = aglet.sql(table + "SELECT * FROM source", "--format", "json", env=home)
    assert tuples(run.rows) == [(1, None), (5, ["c"])]
    assert f"rejected 3 unreadable records, kept in {kept}" in run.stderr
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600
    records = [json.loads(line) for line in kept.read_text().splitlines()]
    assert [record["place"] for record in records] == [f"{path}, line {line}" for line in (2, 3, 4)]
    assert [
        it["content"].encode() if "content" in it else base64.b64decode(it["content_base64"]) for it in records
    ] == bad
    assert "column `id`: 'x' is not a valid INT" in records[2]["cause"]

    # What is set aside does not depend on the columns asked for, and half a line left by a kill spoils no other.
    put(kept, '{"time":')
    assert tuples(aglet.query(table + "SELECT count(*) FROM source", env=home))[-1][-1] == 2
    assert [json.loads(line)["cause"] for line in kept.read_text().splitlines()[1:]] == [it["cause"] for it in records]


def test_a_reject_that_cannot_be_kept_stops_the_job(aglet, tmp_path):
    path = put(tmp_path / "in.json", "oops\n")
    options = {"json.ignore-parse-errors": True, "aglet.rejects.path": path / "rejects"}
    assert "cannot write the rejects file" in aglet.error(
        files_table("a INT", path, "json", options) + "SELECT * FROM source"
    )
