"""CSV and JSON files as people save them: each loads like a clean one, or stops with its cause."""

import gzip
import json

import pytest

from tests.support.files import files_table, put, tuples

TYPED, TEXT = "id INT, full_name STRING", "id STRING, full_name STRING"
CLEAN = "id,full_name\n1,Ann\n2,Bo\n"
OBJECTS = [{"id": 1, "full_name": "Ann"}, {"id": 2, "full_name": "Bo"}]
LINES = "".join(json.dumps(one) + "\n" for one in OBJECTS)

GOOD_CSV = [
    CLEAN,
    "1,Ann\n2,Bo",
    "\ufeff" + CLEAN,
    "\ufeff1,Ann\n2,Bo\n",
    CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r"),
    '"id","full_name"\n"1","Ann"\n"2","Bo"\n',
    " ID , Full Name\n1,Ann\n2,Bo\n",
    "fullName,id\nAnn,1\nBo,2\n",
    ",id,note,full_name\n0,1,x,Ann\n1,2,y,Bo\n",
    "\n,\nid,full_name,,\n1,Ann,,\n\n,,,\n  \n2,Bo,,\n\n",
    CLEAN.replace(",", ";"),
    CLEAN.replace(",", "\t"),
    'id, full_name, note\n1, Ann, "a,\nb"\n2, "Bo", c\n',
    "sep=;\r\nid;full_name\r\n1;Ann\r\n2;Bo\r\n",
    "id,full_name\n1,Ann\n\ufeffid,full_name\n2,Bo\n",
]
GOOD_JSON = [
    LINES,
    "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    LINES.replace("\n", "\r").replace("id", "ID"),
    LINES.replace("\n", ""),
    LINES.replace("\n", ",\n"),
    json.dumps(OBJECTS),
    json.dumps(OBJECTS, indent=2),
    "".join(json.dumps(one, indent=2) + "\n" for one in OBJECTS),
    "".join(json.dumps([one]) + "\n" for one in OBJECTS),
]


@pytest.mark.parametrize(
    ("kind", "columns", "contents"), [("csv", TYPED, GOOD_CSV), ("csv", TEXT, GOOD_CSV), ("json", TYPED, GOOD_JSON)]
)
def test_these_load_like_clean_files(aglet, tmp_path, kind, columns, contents):
    for number, content in enumerate(contents):
        put(tmp_path / "in" / str(number), content)
    table = files_table(columns + ", f STRING METADATA FROM 'file.name'", tmp_path / "in", kind)
    rows = tuples(aglet.query(table + "SELECT CAST(f AS INT), CAST(id AS INT), full_name FROM source"))
    assert rows == [(number, *row) for number in range(len(contents)) for row in [(1, "Ann"), (2, "Bo")]]


# Even ignore-parse-errors does not get past these, since no single row is at fault.
@pytest.mark.parametrize(
    ("kind", "content", "cause", "cure"),
    [
        ("csv", "1;Ann\n2;Bo\n", "line 1: the fields are separated by ';'", {"csv.field-delimiter": ";"}),
        ("csv", "1\tAnn\n2\tBo\n", "set 'csv.field-delimiter' = '\\t'", {"csv.field-delimiter": "\\t"}),
        ("csv", "Staff,\n\n" + CLEAN, "above the header in line 3", {"aglet.csv.skip-lines": 2}),
        ("csv", "id,name\n1,Ann\n2,Bo\n", "a header, but has no column `full_name`", {"aglet.csv.header": True}),
        ("csv", "Nr,Person\n1,Ann\n2,Bo\n", "a header with other names", {"csv.ignore-first-line": True}),
        ("csv", "id,full_name,id\n1,Ann,3\n", "has 'id' twice", None),
        ("csv", CLEAN.encode("utf-16"), "is in UTF-16", None),
        ("csv", CLEAN.encode("utf-16-le"), "UTF-16", None),
        ("csv", gzip.compress(CLEAN.encode(), mtime=0), "compressed", None),
        ("json", LINES.encode("utf-16"), "is in UTF-16", None),
        ("json", json.dumps(OBJECTS, indent=2)[:-2], "line 9: the JSON array is not closed", None),
    ],
)
def test_these_stop_with_their_cause(aglet, tmp_path, kind, content, cause, cure):
    path = put(tmp_path / "in", content)
    tolerant = {f"{kind}.ignore-parse-errors": True, "aglet.rejects.path": tmp_path / "rejects"}
    error = aglet.error(files_table(TEXT, path, kind, tolerant) + "SELECT * FROM source")
    assert cause in error and str(path) in error
    if cure:
        rows = aglet.query(files_table(TEXT, path, kind, cure) + "SELECT * FROM source")
        assert tuples(rows) == [("1", "Ann"), ("2", "Bo")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'1,"two\r\nlines"\r\n2,Zo\xeb\r\n', "line 3: the text is not UTF-8"),
        ('1,"a\n2,b\n', "line 1: the field '\"a\\x0a2,b\\x0a' has no closing quote"),
        ("1,a\n2,b,c\n", "line 2: the row has 3 fields"),
        ("1,a\n1.000,b\n", "line 2: column `id`: '1.000' is not a valid INT"),
        (CLEAN + "full_name,id\n", "line 4: this is a header, and not that of the other rows"),
        ("Staff\n1,a\n", "If it is a title, set 'aglet.csv.skip-lines'"),
    ],
)
def test_a_bad_row_is_named_by_its_line(aglet, tmp_path, content, cause):
    assert cause in aglet.error(files_table(TYPED, put(tmp_path / "in", content), "csv") + "SELECT * FROM source")


def test_a_first_row_that_nothing_tells_from_a_header_is_never_taken_silently(aglet, tmp_path):
    def run(content, columns=TEXT, options=None):
        table = files_table(columns, put(tmp_path / "in", content), "csv", options)
        done = aglet.sql(table + "SELECT full_name FROM source", "--format", "json")
        return [row["full_name"] for row in done.rows], done.stderr

    names, notices = run("Code,Person\nab,Ann\n")
    assert names == ["Person", "Ann"] and "nothing shows that 'Code,Person' is no header" in notices
    assert run("id,full_name\n", options={"aglet.csv.header": False})[0] == ["full_name"]
    assert run('"A title\n' + CLEAN, options={"aglet.csv.skip-lines": 1})[0] == ["Ann", "Bo"]
    # As Flink's users do it.
    names, notices = run(
        "Nr,Person\n1,Ann\n", TYPED, {"csv.ignore-parse-errors": True, "aglet.rejects.path": tmp_path / "r"}
    )
    assert names == ["Ann"] and "rejected 1 unreadable record" in notices
