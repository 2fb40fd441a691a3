import base64
import re
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.aglet import with_clause


def table(columns, options):
    return f"CREATE TABLE g ({columns}) {with_clause({'connector': 'datagen', 'rows-per-second': 10**9} | options)};"


def sequence(name, start, end):
    return {f"fields.{name}.kind": "sequence", f"fields.{name}.start": start, f"fields.{name}.end": end}


def test_parallel_readers_give_each_number_of_a_sequence_once(aglet):
    script = "SET aglet.threads = 3;" + table(
        "n BIGINT, s STRING", sequence("n", -1, 300_002) | sequence("s", 0, 10**6)
    )
    lines = aglet.sql(script + "SELECT * FROM g", "--format", "csv").stdout.splitlines()
    assert sorted(lines[1:]) == sorted(f"{n},{n + 1}" for n in range(-1, 300_003))


@pytest.mark.parametrize(("rows", "expected"), [(0, []), (2, [2**63 - 3, 2**63 - 2]), (9, range(2**63 - 3, 2**63))])
def test_it_ends_with_the_row_count_or_the_sequence(aglet, rows, expected):
    script = table("n BIGINT", sequence("n", 2**63 - 3, 2**63 - 1) | {"number-of-rows": rows})
    assert aglet.query(script + "SELECT * FROM g") == [{"n": n} for n in expected]


def test_random_values_keep_to_their_ranges_and_fill_them(aglet):
    columns = """b BOOLEAN, t TINYINT, i INT, l BIGINT, f FLOAT, d DECIMAL(3, 1), w DECIMAL(38, 2), s STRING, c CHAR(3),
        v VARCHAR(5), x BYTES, z STRING, gaps INT, a ARRAY<INT>, m MAP<BOOLEAN, INT>, r ROW<n INT, s STRING>"""
    fields = {"i.min": -1, "i.max": 1, "f.min": -2.5, "f.max": -1, "d.min": 0.5, "d.max": 0.7, "x.length": 2}
    fields |= {"z.length": 3, "z.var-len": True, "gaps.null-rate": 0.25, "a.length": 2, "a.element.min": 2**31 - 1}
    fields |= {"r.n.min": 4, "r.n.max": 4, "r.s.length": 0}
    options = {f"fields.{key}": value for key, value in fields.items()} | {"number-of-rows": 5000}
    rows = aglet.query(table(columns, options) + "SELECT * FROM g")
    values = {name: [row[name] for row in rows] for name in rows[0]}
    assert set(values["b"]) == {True, False}
    assert len(set(values["t"])) >= 255
    assert set(values["i"]) == {-1, 0, 1}
    assert len(set(values["l"])) == 5000 and min(values["l"]) < -(2**62) and max(values["l"]) > 2**62
    assert -2.5 <= min(values["f"]) < -2.4 and -1.1 < max(values["f"]) <= -1
    assert set(values["d"]) == {0.5, 0.6, 0.7}
    assert min(values["w"]) >= 0 and 1e35 < max(values["w"]) <= 1e36
    for name, length in ("s", 100), ("c", 3), ("v", 5):
        assert all(re.fullmatch(f"[0-9a-f]{{{length}}}", text) for text in values[name])
    assert {len(base64.b64decode(text)) for text in values["x"]} == {2}
    assert {len(text) for text in values["z"]} == {1, 2, 3}
    assert 1000 < values["gaps"].count(None) < 1500
    assert all(items == [2**31 - 1] * 2 for items in values["a"])
    assert {len(entries) for entries in values["m"]} == {1, 2}
    assert all(fields == {"n": 4, "s": ""} for fields in values["r"])


def test_multisets_and_intervals(aglet):
    options = {"number-of-rows": 500, "fields.m.element.min": 1, "fields.m.element.max": 2}
    script = table("m MULTISET<INT>, d INTERVAL DAY, y INTERVAL YEAR", options)
    rows = aglet.query(script + "SELECT m, EXTRACT(DAY FROM d) AS days, EXTRACT(YEAR FROM y) AS years FROM g")
    assert {tuple(sorted(row["m"].items())) for row in rows} == {(("1", 1),), (("2", 1),), (("1", 1), ("2", 1))}
    for unit in "days", "years":
        values = {row[unit] for row in rows}
        assert len(values) > 50 and values <= set(range(100))


def test_times_are_the_clocks_in_the_sessions_zone(aglet):
    options = {"number-of-rows": 200, "fields.past.max-past": "1h"}
    script = table("d DATE, t TIME, wall TIMESTAMP(0), instant TIMESTAMP_LTZ(6), past TIMESTAMP(3)", options)
    rows = aglet.query("SET table.local-time-zone = GMT+08:00;" + script + "SELECT * FROM g")
    now = datetime.now(UTC).replace(tzinfo=None) + timedelta(hours=8)
    for text in f"{rows[0]['d']} {rows[0]['t']}", rows[0]["wall"], rows[0]["instant"]:
        assert timedelta(0) <= now - datetime.fromisoformat(text) < timedelta(minutes=1)
    assert (
        timedelta(minutes=45) < now - min(datetime.fromisoformat(row["past"]) for row in rows) < timedelta(minutes=61)
    )


def test_an_endless_source_keeps_its_rate_and_is_caught_up_after_one_interval(aglet):
    script = "SET execution.checkpointing.interval = 500ms;" + table("n INT", {"rows-per-second": 100})
    started = time.monotonic()
    assert aglet.query(script + "SELECT count(*) AS n FROM g") == [{"op": "+I", "n": 50}]
    assert time.monotonic() - started >= 0.5


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ("n INT", {"rows-per-secnd": 1}, "unknown option 'rows-per-secnd'; did you mean 'rows-per-second'?"),
        ("n INT", {"fields.n.start": 1}, "unknown option 'fields.n.start'"),
        ("n INT", {"rows-per-second": 0}, "'rows-per-second' must be at least 1"),
        ("n INT", {"fields.n.min": 2, "fields.n.max": 1}, "'fields.n.min' is greater than 'fields.n.max'"),
        ("n TINYINT", sequence("n", 1, 128), "'fields.n.end' must be at most 127"),
        ("n DECIMAL(3, 1)", {"fields.n.max": 500}, "must be a number that the column can hold"),
        ("n INT", sequence("n", 1, None), "'fields.n.end' is required"),
        ("n DATE", sequence("n", 1, 2), "only numbers and text can be a sequence"),
        ("n INT NOT NULL", {"fields.n.null-rate": 0.5}, "`n` is NOT NULL"),
        ("n ARRAY<STRING>", {"fields.n.length": 10**6}, "more than 16 MiB"),
        ("n INT", {}, "in batch mode, datagen needs 'number-of-rows' or a sequence"),
    ],
)
def test_bad_options_are_refused_by_name(aglet, columns, options, message):
    assert message in aglet.error("SET execution.runtime-mode = batch;" + table(columns, options) + "SELECT * FROM g")
