"""Random queries that mean the same in Flink SQL and in SQLite.

Every table and query has the columns a INT, b INT and s STRING. Where order decides, it is by all three.
"""

TABLES = ("t1", "t2", "t3", "vacant")
COLUMNS = ("a", "b", "s")
TEXTS = ("", "x", "X", "xy", "é", "more than twelve bytes", "more than twelve bytes too")


def random_rows(random, count):
    def value(choices):
        return None if random.random() < 0.15 else random.choice(choices)

    return [(value(range(-2, 4)), value(range(-1, 7)), value(TEXTS)) for _ in range(count)]


class QueryMaker:
    def __init__(self, random):
        self._random = random
        self._aliases = 0

    def query(self, depth):
        if depth == 0:
            return f"SELECT a, b, s FROM {self._random.choices(TABLES, (5, 5, 5, 1))[0]}"
        make = self._pick(self._select, self._select, self._join, self._group, self._combine, self._limit, self._over)
        return make(depth - 1)

    def _pick(self, *choices):
        return self._random.choice(choices)

    def _table(self, depth):
        """An item of FROM, and its alias."""
        self._aliases += 1
        alias = f"q{self._aliases}"
        return f"({self.query(self._random.randint(max(0, depth - 1), depth))}) AS {alias}", alias

    def _column(self, rows):
        return f"{self._pick(*rows)}.{self._pick('a', 'b')}"

    def _number(self, rows):
        x, y = self._column(rows), self._column(rows)
        return self._pick(
            x, x, x, f"({x} + {y})", f"({x} * 2 - 1)", f"COALESCE({x}, 0)", f"CASE WHEN {y} <> 0 THEN {x} / {y} END"
        )

    def _test(self, rows, others=None):
        """Of `rows`, or between them and `others`."""
        sign = self._pick("=", "=", "=", "<>", "<", ">=", "IS NOT DISTINCT FROM")
        x, y = self._column(rows), self._column(others or rows)
        simple = (
            f"{self._number(rows)} {sign} {self._number(others or rows)}",
            f"{x} {sign} {y}",
            f"{self._pick(*rows)}.s {sign} {self._pick(*(others or rows))}.s",
            f"{y} <> 0 AND {x} / {y} < 1",
        )
        alone = (f"{x} > 0", f"{x} IS NOT NULL", f"{x} IN (0, 1, 3)", f"{rows[0]}.s > 'x'")
        test = self._pick(*simple, *(() if others else alone))
        if self._random.random() < 0.3:
            return f"({test}) {self._pick('AND', 'AND NOT', 'OR')} ({self._test([*rows, *(others or [])])})"
        return test

    def _subquery(self, columns, rows, depth):
        table, inner = self._table(depth)
        where = self._pick(self._test([inner], rows), self._test([inner], rows), self._test([inner]))
        if depth > 0 and self._random.random() < 0.3:
            where = f"({where}) AND {self._subquery_test([inner, *rows], 0)}"
        return f"(SELECT {columns.replace('@', inner)} FROM {table} WHERE {where})"

    def _subquery_test(self, rows, depth):
        negation = self._pick("", "NOT")
        start, columns = self._pick(
            (f"{negation} EXISTS", "1"),
            (f"{self._number(rows)} {negation} IN", "@.a"),
            (f"({rows[0]}.b, {rows[0]}.s) {negation} IN", "@.a, @.s"),
            (f"{self._number(rows)} >=", self._pick("MIN(@.b)", "COUNT(*)")),
        )
        return f"{start} {self._subquery(columns, rows, depth)}"

    def _select(self, depth):
        table, row = self._table(depth)
        b, where = self._number([row]), self._test([row])
        match self._random.randrange(5):
            case 0:
                b = self._subquery(self._pick("CAST(COUNT(*) AS INT)", "SUM(@.a) + 1"), [row], depth)
            case 1:
                test = self._subquery_test([row], depth)
                b = f"CASE {test} WHEN TRUE THEN 1 WHEN FALSE THEN 0 END"
            case 2:
                where = f"({where}) {self._pick('AND', 'OR')} {self._subquery_test([row], depth)}"
            case 3:
                where = self._subquery_test([row], depth)
        return (
            f"SELECT {self._pick('', '', 'DISTINCT')} {row}.a AS a, {b} AS b, {row}.s AS s FROM {table} WHERE {where}"
        )

    def _join(self, depth):
        (left, x), (right, y) = self._table(depth), self._table(depth)
        return (
            f"SELECT {self._number([x, y])} AS a, {y}.b AS b, {self._pick(x, y)}.s AS s FROM {left} "
            f"{self._pick('INNER', 'LEFT', 'RIGHT', 'FULL')} JOIN {right} ON {self._test([x], [y])}"
            + self._pick("", f" WHERE {self._test([x, y])}")
        )

    def _aggregate(self, row):
        function = self._pick("COUNT(", "SUM(", "MIN(", "MAX(", "COUNT(DISTINCT ", "SUM(DISTINCT ")
        where = self._pick("", "", f" FILTER (WHERE {self._test([row])})")
        return f"CAST({function}{self._number([row])}){where} AS INT)"

    def _group(self, depth):
        table, row = self._table(depth)
        keys = [f"{row}.{name}" for name in ("a", "s") if self._random.random() < 0.6]
        a = f"{row}.a" if f"{row}.a" in keys else self._aggregate(row)
        s = f"{row}.s" if f"{row}.s" in keys else f"{self._pick('MIN', 'MAX')}({row}.s)"
        group = f" GROUP BY {', '.join(keys)}" + self._pick("", " HAVING COUNT(*) > 1") if keys else ""
        return f"SELECT {a} AS a, {self._aggregate(row)} AS b, {s} AS s FROM {table}{group}"

    def _combine(self, depth):
        operator = self._pick("UNION ALL", "UNION", "INTERSECT", "EXCEPT")
        return f"SELECT * FROM {self._table(depth)[0]} {operator} SELECT * FROM {self._table(depth)[0]}"

    def _order(self, columns=COLUMNS):
        directions = ("", " DESC", " NULLS LAST", " DESC NULLS FIRST")
        return "ORDER BY " + ", ".join(c + self._pick(*directions) for c in self._random.sample(columns, len(columns)))

    def _limit(self, depth):
        table, count = self._table(depth)[0], self._random.randint(1, 6)
        if self._random.random() < 0.5:
            return f"SELECT * FROM {table} {self._order()} LIMIT {count} OFFSET {self._pick(0, 0, 2)}"
        numbered = (
            f"SELECT *, ROW_NUMBER() OVER (PARTITION BY {self._pick(*COLUMNS)} {self._order()}) AS n FROM {table}"
        )
        b = self._pick("b", "CAST(n AS INT)")
        return f"SELECT a, {b} AS b, s FROM ({numbered}) AS numbered WHERE n {self._pick('= 1', '<= 2', '< 4')}"

    def _over(self, depth):
        aggregate = self._pick("SUM(b)", "COUNT(b)", "COUNT(*)", "MIN(b)", "MAX(b)")
        start, end = self._pick("UNBOUNDED", 1, 2), self._pick("CURRENT ROW", "1 FOLLOWING", "UNBOUNDED FOLLOWING")
        frame = f"BETWEEN {start} PRECEDING AND {end}"
        call, window = self._pick(
            (aggregate, f"{self._order()} ROWS {frame}"),
            (aggregate, f"{self._order(['a'])} RANGE {frame}"),
            (aggregate, self._pick("", self._order(["a"]))),
            (self._pick("RANK()", "DENSE_RANK()"), self._order(["a", "b"])),
            (self._pick("ROW_NUMBER()", "NTILE(3)", "LAG(b)", "LEAD(b, 2, 9)"), self._order()),
        )
        over = f"{call} OVER ({self._pick('', 'PARTITION BY s')} {window})"
        return f"SELECT a, CAST({over} AS INT) AS b, s FROM {self._table(depth)[0]}"
