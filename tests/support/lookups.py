"""Orders that change, in a monitored folder, and a file in which they look up their customers' regions."""

import json

from tests.support.files import files_table, put

KEYED = "id INT PRIMARY KEY NOT ENFORCED"
JOINED = "FROM source o {} JOIN regions FOR SYSTEM_TIME AS OF o.seen AS r ON o.customer = r.customer"
INNER, LEFT = JOINED.format(""), JOINED.format("LEFT")


def tables(folder, key=KEYED):
    columns = f"amount INT, customer INT, {key}, file STRING METADATA FROM 'file.name', seen AS PROCTIME()"
    watched = {"source.monitor-interval": "20ms", "aglet.files.settle-time": "0s"}
    return f"""{files_table(columns, folder / "changes", "debezium-json", watched)}
        CREATE TABLE regions (customer INT, region INT)
        WITH ('connector' = 'filesystem', 'path' = '{folder}/regions.csv', 'format' = 'csv');"""


def result_table(name):
    return f"""CREATE TABLE `{name}` (k INT PRIMARY KEY NOT ENFORCED, n BIGINT)
        WITH ('connector' = 'hudi', 'path' = '${{WAREHOUSE}}/{name}');"""


def result(aglet, name):
    return dict(row.values() for row in aglet.query(f"{result_table(name)} SELECT * FROM `{name}`"))


def put_inputs(folder, run, regions, changes):
    put(folder / "regions.csv", "".join(f"{key},{region}\n" for key, found in regions.items() for region in found))
    messages = ({"before": old, "after": new, "op": "c" if not old else "u" if new else "d"} for old, new in changes)
    put(folder / "changes" / str(run), "\n".join(map(json.dumps, messages)))


def order(number, amount=0):
    return {"id": number, "customer": number, "amount": amount}
