"""A row is taken back with what it once looked up, even if the query reads nothing that tells it apart."""

import json
import random
from collections import Counter

import pytest

from tests.support.hudi_files import read_positions
from tests.support.lookups import INNER, KEYED, LEFT, order, put_inputs, result, result_table, tables

SOURCES = {
    "keyed": ("", KEYED),
    "keyless": ("", "id INT"),
    "normalized": ("SET 'table.exec.source.cdc-events-duplicate' = 'true';", KEYED),
}
# Each with the terms that an order adds to its result, given the regions by customer when the order was written.
QUERIES = {
    "count": (
        f"SELECT region, COUNT(*) {INNER} GROUP BY region",
        lambda order, regions: [(region, 1) for region in regions[order["customer"]]],
    ),
    "condition": (
        f"""SELECT COALESCE(region, -1), SUM(amount) {LEFT} AND o.amount > r.region
            WHERE o.amount < 5 GROUP BY COALESCE(region, -1)""",
        lambda order, regions: [
            (region, order["amount"])
            for region in [it for it in regions[order["customer"]] if order["amount"] > it] or [-1]
            if order["amount"] < 5
        ],
    ),
    "union": (
        """SELECT region, COUNT(*) FROM (
            SELECT customer, seen FROM source WHERE amount < 3
            UNION ALL SELECT customer, seen FROM source WHERE amount > 1
            ) o JOIN regions FOR SYSTEM_TIME AS OF o.seen AS r ON o.customer = r.customer GROUP BY region""",
        lambda order, regions: [(region, 1 + (order["amount"] == 2)) for region in regions[order["customer"]]],
    ),
    "twice": (
        f"""SELECT far.region, COUNT(*) {INNER}
            JOIN regions FOR SYSTEM_TIME AS OF o.seen AS far ON r.region = far.customer GROUP BY far.region""",
        lambda order, regions: [(far, 1) for region in regions[order["customer"]] for far in regions[region]],
    ),
    "filtered_rows": (
        f"SELECT id * 10 + region, amount {LEFT} WHERE region + amount > 4",
        lambda order, regions: [
            (order["id"] * 10 + region, order["amount"])
            for region in regions[order["customer"]]
            if region + order["amount"] > 4
        ],
    ),
    "by_file": (
        f"SELECT CAST(file AS INT), COUNT(*) {LEFT} GROUP BY CAST(file AS INT)",
        lambda order, regions: [(order["run"], len(regions[order["customer"]]) or 1)],
    ),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_results_follow_the_partners_that_each_row_met(aglet, tmp_path, kind):
    settings, key = SOURCES[kind]
    script = settings + tables(tmp_path, key)
    script += "".join(f"{result_table(name)} INSERT INTO `{name}` {query};" for name, (query, _) in QUERIES.items())
    chance = random.Random(kind)
    orders, regions = {}, []
    for run in range(4):
        regions.append({customer: chance.sample(range(5), chance.randrange(3)) for customer in range(5)})
        changes = []
        for number in chance.sample(range(40), 20):
            before = orders.pop(number, None)
            if not before or chance.random() < 0.7:
                customer = (before["customer"] + chance.randint(1, 4) if before else number) % 5
                orders[number] = {"id": number, "customer": customer, "amount": chance.randint(1, 5), "run": run}
            changes.append((before, orders.get(number)))
        put_inputs(tmp_path, run, regions[run], changes)
        aglet.sql(script)
        for name, (_, terms) in QUERIES.items():
            expected = Counter()
            for standing in orders.values():
                for group, value in terms(standing, regions[standing["run"]]):
                    expected[group] += value
            assert result(aglet, name) == expected, f"{name} in run {run}"


def test_an_update_stays_one_if_it_has_one_partner(aglet, tmp_path):
    changes = [(None, order(n)) for n in (1, 2, 3)] + [(order(n), order(n, 1)) for n in (1, 2, 3)]
    put_inputs(tmp_path, 0, {1: [7], 2: [8, 9]}, changes)
    rows = aglet.query(f"{tables(tmp_path)} SELECT amount, region {INNER};")
    assert [" ".join(map(str, row.values())) for row in rows[3:]] == (
        ["-U 0 7", "+U 1 7", "-D 0 8", "-D 0 9", "+I 1 8", "+I 1 9"]
    )


def strip_partners(table):
    """Leaves the source's position alone, which is how versions up to 0.4.3 stored it."""
    [stored] = read_positions(table).values()
    [source] = json.loads(stored)["sources"]
    record = max(table.glob(".hoodie/.aux/aglet/[0-9]*"))
    record.write_text(record.read_text().replace(json.dumps(stored), json.dumps(source["position"])))
    assert list(read_positions(table).values()) == [source["position"]]


@pytest.mark.parametrize("loss", ["upgrade", "edit"])
def test_a_job_goes_on_without_its_partners(aglet, tmp_path, loss):
    def run(value):
        aglet.sql(f"""{tables(tmp_path)} {result_table("target")} SET 'table.exec.sink.upsert-materialize' = 'none';
            INSERT INTO target SELECT id, {value} {INNER};""")
        return result(aglet, "target")

    put_inputs(tmp_path, 0, {1: [1], 2: [2]}, [(None, order(1)), (None, order(2))])
    assert run("region") == {1: 1, 2: 2}
    if loss == "upgrade":
        strip_partners(aglet.warehouse / "target")
    value = "region" if loss == "upgrade" else "r.customer + 10"
    put_inputs(tmp_path, 1, {1: [11], 2: [12], 3: [13]}, [(order(2), None), (None, order(3))])
    assert run(value) == {1: 1, 3: 13}
    put_inputs(tmp_path, 2, {1: [11]}, [(order(3), None)])
    assert run(value) == {1: 1}
