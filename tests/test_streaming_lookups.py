"""A row is taken back with the values that it once looked up, even if the query reads nothing that tells it apart."""

import json
import random
from collections import Counter

import pytest

from tests.support.files import files_table, put

KEYED = "id INT PRIMARY KEY NOT ENFORCED"
SOURCES = {
    "keyed": ("", KEYED),
    "keyless": ("", "id INT"),
    "normalized": ("SET 'table.exec.source.cdc-events-duplicate' = 'true';", KEYED),
}
JOINED = "FROM source o {} JOIN regions FOR SYSTEM_TIME AS OF o.seen AS r ON o.customer = r.customer"
# Each with the sums that it must give, for rows of a region and an amount.
QUERIES = {
    "count": (
        f"SELECT region, COUNT(*) {JOINED.format('')} GROUP BY region",
        lambda rows: [(region, 1) for region, _ in rows],
    ),
    "condition": (
        f"""SELECT COALESCE(region, -1), SUM(amount) {JOINED.format("LEFT")} AND o.amount > r.customer - r.customer + 1
            WHERE o.amount < 4 GROUP BY COALESCE(region, -1)""",
        lambda rows: [(region if amount > 1 else -1, amount) for region, amount in rows if amount < 4],
    ),
    "union": (
        """SELECT region, COUNT(*) FROM (
            SELECT customer, seen FROM source WHERE amount < 3
            UNION ALL SELECT customer, seen FROM source WHERE amount > 1
            ) o JOIN regions FOR SYSTEM_TIME AS OF o.seen AS r ON o.customer = r.customer GROUP BY region""",
        lambda rows: [(region, 2 if amount == 2 else 1) for region, amount in rows],
    ),
    "rank": (
        f"""SELECT region, amount FROM (
            SELECT region, amount, ROW_NUMBER() OVER (PARTITION BY region ORDER BY amount) AS place {JOINED.format("")})
            WHERE place = 1""",
        lambda rows: dict(sorted(rows, reverse=True)).items(),
    ),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_results_follow_the_values_that_each_row_met(aglet, tmp_path, kind):
    settings, key = SOURCES[kind]
    columns = f"amount INT, customer INT, {key}, seen AS PROCTIME()"
    watched = {"source.monitor-interval": "20ms", "aglet.files.settle-time": "0s"}
    tables = f"""{settings} {files_table(columns, tmp_path / "changes", "debezium-json", watched)}
        CREATE TABLE regions (customer INT, region INT)
        WITH ('connector' = 'filesystem', 'path' = '{tmp_path}/regions.csv', 'format' = 'csv');"""
    for name in QUERIES:
        tables += f"""CREATE TABLE `{name}` (k INT PRIMARY KEY NOT ENFORCED, n BIGINT)
            WITH ('connector' = 'hudi', 'path' = '${{WAREHOUSE}}/{name}');"""
    inserts = "".join(f"INSERT INTO `{name}` {query};" for name, (query, _) in QUERIES.items())
    chance = random.Random(kind)
    orders, met = {}, {}
    for run in range(4):
        regions = [chance.randrange(6) for _ in range(5)]
        put(tmp_path / "regions.csv", "".join(f"{customer},{region}\n" for customer, region in enumerate(regions)))
        changes = []
        for number in chance.sample(range(40), 20):
            before = orders.pop(number, None)
            if not before or chance.random() < 0.7:
                customer = (before["customer"] + chance.randint(1, 4) if before else number) % 5
                orders[number] = {"id": number, "customer": customer, "amount": chance.randint(1, 5)}
                met[number] = regions[customer]
            operation = "c" if not before else "u" if number in orders else "d"
            changes.append(json.dumps({"before": before, "after": orders.get(number), "op": operation}))
        put(tmp_path / "changes" / str(run), "\n".join(changes))
        aglet.sql(tables + inserts)
        for name, (_, terms) in QUERIES.items():
            expected = Counter()
            for region, value in terms([(met[number], order["amount"]) for number, order in orders.items()]):
                expected[region] += value
            found = aglet.query(f"{tables} SELECT * FROM `{name}`")
            assert dict(row.values() for row in found) == expected, f"{name} in run {run}"
