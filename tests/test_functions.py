"""What the recorded expressions cannot show: random decimals, messages, sizes, and the page on functions."""

import decimal
import operator
import random
import re

import pytest

from tools.environment import ROOT

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": operator.mod}


@pytest.mark.parametrize("seed", range(3))
def test_decimal_arithmetic_is_exact_until_it_is_rounded(aglet, seed):
    chance = random.Random(seed)
    types = [(precision, chance.randint(0, precision)) for precision in (chance.randint(1, 18), 19, 30, 38, 38)]

    def number(precision, scale):
        digits = chance.choice([10**precision - 1, chance.randrange(1, 10 ** chance.randint(1, precision)), 5])
        return decimal.Decimal(f"{chance.choice('+-')}{digits}e-{scale}")

    rows = [[number(*it) for it in types] for _ in range(60)]
    cells = (", ".join(f"CAST('{it:f}' AS DECIMAL{to})" for it, to in zip(row, types, strict=True)) for row in rows)
    cases = [(left, sign, right) for left in range(5) for sign in OPERATORS for right in range(5)]
    items = (f"TYPEOF(c{a} {sign} c{b}) || CAST(c{a} {sign} c{b} AS STRING)" for a, sign, b in cases)
    types_only = (f"TYPEOF(c{a} {sign} c{b})" for a, sign, b in cases)
    table = f"(VALUES ({'), ('.join(cells)})) AS t (c0, c1, c2, c3, c4)"
    results = aglet.query(f"SELECT {', '.join([*items, *types_only])} FROM {table}")

    for row, result in zip(rows, results, strict=True):
        values = list(result.values())
        for (left, sign, right), given, type_name in zip(cases, values, values[len(cases) :], strict=False):
            precision, scale = map(int, re.findall(r"\d+", type_name))
            with decimal.localcontext(prec=38 if sign == "/" else 200, rounding=decimal.ROUND_HALF_UP) as context:
                exact = OPERATORS[sign](row[left], row[right])
                context.prec = 200
                rounded = exact.quantize(decimal.Decimal(f"1e-{scale}")) + 0
                fits = abs(rounded) < 10 ** (precision - scale)
            assert given == (f"{type_name}{rounded:f}" if fits else None), f"{row[left]} {sign} {row[right]}"


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("DATE_FROMAT(ts, 'yyyy')", "there is no function DATE_FROMAT; did you mean `DATE_FORMAT`?"),
        ("my_own_function(s)", "functions written in Java or Python cannot run"),
        ("LPAD(i, 2, '0')", "LPAD takes (text, integer, text), but is given (INT, INT, CHAR(1))"),
        ("UPPER(DISTINCT s)", "aggregate function"),
        ("DATE_FORMAT(ts, 'yyyy-MM-ddTHH')", "'T' in the date format 'yyyy-MM-ddTHH'"),
        ("CASE WHEN i > 0 THEN i ELSE s END", "INT and CHAR(3) have no common type"),
        ("ROW(i, s).nme", "there is no field `nme`"),
        ("JSON_QUERY(s, '$[?(@.a > 1 && @.b > 2)]')", "in a JSON path, a filter other than"),
        ("1 / i", "division by zero"),
        ("CAST(s AS INT)", "'abc' is not a valid INT"),
        ("REPEAT(s, 2000000000)", "exceeds 1 GB"),
        ("REGEXP(REPEAT(s, 20) || '!c', '^(\\w+\\s?)*c$')", "too costly"),
        ("NULLIF(" * 40 + "i" + ", 1)" * 40, "too complex"),
        ("CASE WHEN TRUE THEN " * 5000, "nested more than 200 deep"),
        ("s" + "[1]" * 5000, "nested more than 200 deep"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_expression_is_explained(aglet, expression, message):
    table = "(VALUES (0, 'abc', TIMESTAMP '2021-03-04 05:06:07')) AS t (i, s, ts)"
    assert message in aglet.error(f"SELECT {expression} FROM {table}")


def test_long_chains_and_the_deepest_nesting_work(aglet):
    many = range(0, 4000, 2)
    rows = aglet.query(f"""
        CREATE TABLE t (i INT) WITH ('connector' = 'datagen', 'fields.i.kind' = 'sequence',
                                     'fields.i.start' = '0', 'fields.i.end' = '4999');
        SELECT i, {" OR ".join(f"i + 0 = {n}" for n in many)} AS ors, i IN ({", ".join(map(str, many))}) AS listed,
               CASE i {" ".join(f"WHEN {n} THEN {n} + i" for n in many)} END AS arms,
               {"IF(i > 0, 1 + " * 60}i{", 0)" * 60} AS deep
        FROM t""")
    assert rows == [
        {"i": i, "ors": i in many, "listed": i in many, "arms": 2 * i if i in many else None, "deep": i and i + 60}
        for i in range(5000)
    ]


def test_the_manual_names_the_functions_that_are_declared():
    sources = "".join(path.read_text() for path in (ROOT / "src/sql/functions").glob("*.cc"))
    signatures = re.findall(r'\{"([A-Z][A-Z0-9_, ]*?)(?:, %)?\(', sources)
    declared = {name for names in signatures for name in names.split(", ") if " " not in name}
    page = (ROOT / "docs/functions.md").read_text()
    code = " ".join(re.findall(r"`([^`]*)`", page))
    assert len(declared) > 150
    assert declared - set(re.findall(r"\w+", code)) == set()
    assert set(re.findall(r"([A-Z]\w*)\(", code)) - declared == {"CAST"}
