"""The guides in docs/guides, with their own commands, queries and scripts. Only addresses and secrets are filled in."""

import os
import re
import shlex
import subprocess
import time
from dataclasses import replace

import pytest

from tests.support.aglet import wait_until
from tests.support.catalogs import DlfService, HmsService
from tests.support.cdc import commits, create_names
from tests.support.chaos import create_accounts, sealed_writes, tuples
from tools.environment import AGLET, ROOT
from tools.peers.dlf import ACCESS_KEY_ID
from tools.peers.metastore import HIVE_2, HIVE_3, HIVE_4, hive_jars
from tools.peers.mysql import PASSWORD, USER
from tools.peers.s3 import BUCKET, KEY_ID, SECRET

JOINED = [["1", "tony", "2"], ["2", "mike", "3"], ["3", "funny", "4"]]


class Guide:
    def __init__(self, name, aglet, blanks, env=None):
        self._aglet, self._blanks, self._env = aglet, blanks, env
        self._text = self._fill((ROOT / "docs" / "guides" / name).read_text())
        self.commands = [shlex.split(line) for line in self.block("sh").replace("\\\n", "").splitlines()]

    def _fill(self, text):
        return re.sub("|".join(map(re.escape, self._blanks)), lambda blank: str(self._blanks[blank[0]]), text)

    def block(self, language):
        return "".join(re.findall(rf"^```{language}\n(.*?)^```", self._text, re.DOTALL | re.MULTILINE))

    def queries(self, engine):
        return self.block(engine).split(";\n")[:-1]

    def script(self, number):
        return self._fill((ROOT / self.commands[number][-1]).read_text())

    def start(self, number, preamble=""):
        program, *arguments = self.commands[number]
        assert program == "aglet"
        if not arguments[-1].startswith("examples/"):
            return self._aglet.start(*arguments, env=self._env)
        return self._aglet.start(*arguments[:-2], sql=preamble + self.script(number), env=self._env)


def on_hdfs(hdfs, folder="warehouse"):
    return {**hdfs.client_settings, "hive.metastore.warehouse.dir": f"{hdfs.uri}/{folder}"}


@pytest.fixture
def cluster(metastores, hdfs, s3):
    """cluster(version) starts a metastore whose warehouse is on HDFS, and which reaches oss:// too."""
    store = {**s3.client_settings, "fs.oss.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem"}
    return lambda version: metastores.start(version, settings=on_hdfs(hdfs, f"warehouse-{version}") | store)


def as_text(rows):
    return sorted([str(value) for value in row.values()] for row in rows)


def printed_rows(process):
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in process.stdout.splitlines() if line[:1] == "|"]
    return rows[1:]


def check_join_in_hive(guide, hive, server):
    for query in guide.queries("hive"):
        assert sorted(hive.sql(server.hive_site, query)) == JOINED, query
    for table, rows in (("orders_hudi", "num"), ("product_hudi", "name")):
        for suffix in ("", "_ro", "_rt"):
            found = hive.sql(server.hive_site, f"SELECT {rows} FROM hudidb.{table}{suffix}")
            assert sorted(found) == sorted([row[2 if rows == "num" else 1]] for row in JOINED)


def run_join(guide, preamble=""):
    process = guide.start(0, preamble).wait()
    assert sorted([row[-4], *row[-2:]] for row in printed_rows(process)) == JOINED
    assert "WARNING" not in process.stderr
    return process


@pytest.mark.parametrize("version", [HIVE_2, HIVE_4, HIVE_3])
def test_hive_metastore(aglet, cluster, hdfs, hive, spark, version):
    starting = cluster(version)
    # Metastore 4 has dropped calls that Hive 2's client makes, so Hive 3's stands in for that.
    reader, engine = hive(HIVE_2 if version == HIVE_2 else HIVE_3), spark("0.15.0" if version == HIVE_2 else "1.2.0")
    client = (
        {"version": HIVE_3, "jars": "path", "jars.path": f"file://{hive_jars(HIVE_3)}/*"} if version == HIVE_4 else {}
    )
    settings = {f"spark.sql.hive.metastore.{key}": value for key, value in client.items()}
    server = starting.result()
    guide = Guide("hive-metastore.md", aglet, {"/etc/hive/conf": server.conf_dir}, hdfs.environment)
    assert "already exists" not in run_join(guide).stderr
    check_join_in_hive(guide, reader, server)
    assert run_join(guide).stderr.count("already exists") == 4
    assert sorted(reader.sql(server.hive_site, guide.queries("hive")[0])) == JOINED
    (query,) = guide.queries("spark")
    assert as_text(engine.by_name(server.hive_site, query, settings)) == JOINED
    join = "SELECT uuid, name, num FROM hudidb.orders_hudi JOIN hudidb.product_hudi USING (uuid)"
    assert as_text(engine.by_name(server.hive_site, join, settings)) == JOINED


def test_hive_metastore_with_kerberos(aglet, metastores, kdc, secure_hdfs, hive):
    starting = metastores.start(HIVE_3, kdc, on_hdfs(secure_hdfs))
    reader, server = hive(HIVE_3, kdc), starting.result()
    blanks = {"/etc/hive/conf": server.conf_dir, "/etc/security/keytabs/etl.keytab": kdc.keytab("etl")}
    without_ticket = Guide("hive-metastore.md", aglet, blanks, secure_hdfs.environment)
    refused = without_ticket.start(0).wait(check=False)
    assert refused.returncode == 1 and "kinit" in refused.stderr
    run_join(Guide("hive-metastore.md", aglet, blanks, secure_hdfs.environment | kdc.log_in("etl")))
    run_join(without_ticket, preamble=without_ticket.block("sql"))
    check_join_in_hive(without_ticket, reader, server)
    reader.stop()


def test_mysql_to_hive(aglet, mysql, cluster, hdfs, hive, spark):
    server = cluster(HIVE_3).result()
    spark("1.2.0").stop()  # Hudi creates tables in the first metastore that its JVM has seen.
    create_names(mysql, 20_000)
    mysql.sql("RENAME TABLE t TO mysql_cdc")
    blanks = {
        "hdfs://127.0.0.1:8020": hdfs.uri,
        "'3306'": f"'{mysql.server.port}'",
        "= 'test', 'table": f"= '{mysql.name}', 'table",
    }
    guide = Guide("mysql-to-hive.md", aglet, blanks, hdfs.environment | {"HIVE_CONF_DIR": str(server.conf_dir)})
    (in_hive,), (declare, *in_spark) = guide.queries("hive"), guide.queries("spark")

    def load_and_sync(count):
        assert [row[-1] for row in printed_rows(guide.start(0).wait()) if row[-1].isdigit()] == [str(count)] * 2
        assert f"{server.uri}, which hive-site.xml names" in guide.start(1).wait().stderr

    load_and_sync(20_000)
    assert hive(HIVE_3).sql(server.hive_site, in_hive) == [["20000"]]
    mysql.sql("DELETE FROM mysql_cdc WHERE id % 100 = 4; UPDATE mysql_cdc SET name = 'a' WHERE id % 100 = 5")
    mysql.sql("INSERT INTO mysql_cdc VALUES (50000, 'new')")
    load_and_sync(19_801)
    assert hive(HIVE_3).sql(server.hive_site, in_hive.replace("_ro", "_rt")) == [["19801"]]
    spark("1.2.0").by_name(server.hive_site, declare)
    for query in in_spark:
        assert as_text(spark("1.2.0").by_name(server.hive_site, query)) == [["19801"]]
    guide.start(2).wait()
    assert hive(HIVE_3).sql(server.hive_site, in_hive) == [["19801"]]


def test_dlf(aglet, dlf, s3, cluster, spark, tmp_path):
    dlf.keys[KEY_ID] = (SECRET, None)
    del dlf.keys[ACCESS_KEY_ID]
    blanks = {
        "<key id>": KEY_ID,
        "<secret>": SECRET,
        "<bucket>": BUCKET,
        "<folder>": "dlf-guide",
        "<region>": "cn-hangzhou",
    }
    guide = Guide("dlf.md", aglet, blanks | {"<oss endpoint>": s3.endpoint, "<dlf endpoint>": dlf.endpoint})
    in_dlf = DlfService(dlf, tmp_path)
    in_dlf.database = "testdb"
    rows = 0
    for _ in range(2):
        job = guide.start(0)
        job.wait_until(lambda job=job: job.stderr.count("committed") >= 3 and printed_rows(job))
        job.stop()
        assert len(printed_rows(job)) > rows and "WARNING" not in job.stderr and SECRET not in job.stdout + job.stderr
        rows = len(printed_rows(job))
    assert not [request for request in dlf.requests if SECRET.encode() in request.body]

    # The same script, with a real metastore in DLF's place.
    in_metastore = HmsService(cluster(HIVE_3).result())
    in_metastore.database = "testdb"
    catalog = f"'type' = 'hudi', 'mode' = 'hms', 'hive.conf.dir' = '{in_metastore.conf_dir}',"
    twin = re.sub(r"'(dlf\.[a-z-]*|warehouse)' = '[^']*',?", "", guide.script(0).replace("'type' = 'dlf',", catalog))
    aglet.sql(twin.replace(f"{s3.endpoint}',", f"{s3.endpoint}'").replace("dlf-guide", "twin"), "-j", "some.jar")

    def comparable(entry):
        volatile = r"last_commit_\w+|transient_lastDdlTime|numFiles|totalSize"
        assert entry.parameters["last_commit_time_sync"]
        parameters = sorted(item for item in entry.parameters.items() if not re.fullmatch(volatile, item[0]))
        sent = replace(entry, parameters=parameters, serde_parameters=sorted(entry.serde_parameters.items()))
        return repr(sent).replace("twin", "dlf-guide")

    assert comparable(in_dlf.entry("hudi_tbl1")) == comparable(in_metastore.entry("hudi_tbl1"))

    # Spark has no client for the stand-in, so it finds DLF's entry in that metastore.
    sent, table = in_dlf.entry("hudi_tbl1"), in_metastore.server.table("testdb", "hudi_tbl1")
    table.sd.location, table.sd.serdeInfo.parameters, table.parameters = (
        sent.location,
        sent.serde_parameters,
        sent.parameters,
    )
    with in_metastore.server.client() as client:
        client.alter_table("testdb", "hudi_tbl1", table)
    (query,) = guide.queries("spark")
    ours = aglet.query(guide.script(0).split("INSERT INTO")[0] + f"USE CATALOG dlf_catalog; {query};")
    assert len(ours) > rows and as_text(spark("1.2.0").by_name(in_metastore.hive_site, query)) == as_text(ours)


def test_a_first_mirror(mysql, tmp_path):
    mysql.sql("CREATE TABLE orders (id INT PRIMARY KEY, item TEXT); INSERT INTO orders VALUES (1, 'lamp'), (2, 'desk')")
    blanks = {"db1": "127.0.0.1", "3306": mysql.server.port, "shop": mysql.name, "/data": tmp_path}
    guide = Guide("first-mirror.md", None, blanks)
    mysql.sql(guide.block("mysql"))
    environment = {"PATH": f"{(ROOT / AGLET).parent}:{os.defpath}"}
    done = subprocess.run(
        ["sh", "-ec", guide.block("sh")], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0 and "WARNING" not in done.stderr, done.stderr
    assert "against the source's 2 rows" in done.stdout and "The table is sound" in done.stdout
    assert list(tmp_path.glob(f"lake/{mysql.name}/orders/*.parquet"))


def test_from_flink_and_back(aglet, flink, spark, mysql, tmp_path):
    judge, path = spark("1.2.0"), aglet.warehouse / "accounts"
    server = {"db1": "127.0.0.1", "3306": mysql.server.port, "'flink'": f"'{USER}'", "<password>": PASSWORD}
    guide = Guide("from-flink.md", aglet, server | {"bank": mysql.name, "/data/accounts": path})
    check, forget, drop_ordering, repair, follow, compact, inspect = range(len(guide.commands))
    (tmp_path / "job.sql").write_text(guide.block("sql"))
    _, *tables, insert = guide.queries("sql")  # SET is for the client of Flink

    def start_flink(statement):
        settings = {"execution.checkpointing.interval": "1s", "table.dml-sync": "false"}
        flink.start_query(*tables, statement, settings=settings)

    def in_table():
        return tuples(aglet.query(f"{tables[1]}; SELECT * FROM mirror;")) if any(path.glob("r*")) else []

    def in_mysql():
        return mysql.sql("SELECT * FROM t ORDER BY id")

    def commit_time_of_an_idle_row():
        declared = tables[1].replace("balance BIGINT", "_hoodie_commit_time STRING, balance BIGINT")
        return aglet.query(f"{declared}; SELECT _hoodie_commit_time FROM mirror WHERE id = 200;")

    def take_over():
        """Returns the running job, and what the repair said."""
        for command in (forget, drop_ordering):
            guide.start(command).wait()
        findings = guide.start(repair).wait().stdout
        job = guide.start(follow)
        job.wait_until(lambda: commits(job) > 0)
        return job, findings

    create_accounts(mysql, 300)
    with sealed_writes(mysql, seed=1):
        start_flink(insert)
        wait_until(lambda: len(in_table()) > 280, timeout_s=180)
        loaded_at = commit_time_of_an_idle_row()
        mysql.sql("UPDATE t SET balance = -1 WHERE id = 99; UPDATE t SET balance = 7 WHERE id = 102")
        wait_until(lambda: (102, "r0", 7) in in_table(), timeout_s=180)
        assert (99, "r0", 0) in in_table(), "Flink has kept an update that lowers its ordering field"
        guide.start(check).wait()
        flink.cancel_insert()
        mysql.sql("DELETE FROM t WHERE id = 100")
        job, findings = take_over()
        assert "key 100 is only in the table" in findings
        mysql.sql("DELETE FROM t WHERE id = 101; INSERT INTO t VALUES (30000, 'r9', 5), (30001, 'r1', 5)")
    job.wait_until(lambda: in_table() == in_mysql())
    assert tuples(judge.read(path)) == in_mysql()

    with sealed_writes(mysql, seed=2):
        job.stop()
        for file in path.glob(".hoodie/*.inflight"):  # in place of waiting for two minutes
            os.utime(file, (time.time() - 120,) * 2)
        guide.start(compact).wait()
        position = dict(re.findall(r"^ +(file|offset): (\S+)$", guide.start(inspect).wait().stdout, re.MULTILINE))
        mysql.sql("UPDATE t SET balance = -5, region = 'r2' WHERE id >= 30000; DELETE FROM t WHERE id = 103")
        (resumed,) = guide.queries("flink")
        start_flink(resumed.replace("<file>", position["file"]).replace("<offset>", position["offset"]))
        wait_until(lambda: (30000, "r2", -5) in in_table(), timeout_s=180)
    wait_until(lambda: in_table() == in_mysql())
    assert tuples(judge.read(path)) == in_mysql()

    with sealed_writes(mysql, seed=3):
        flink.cancel_insert()
        job, _ = take_over()
    job.stop()
    aglet.sql(guide.block("sql"))
    assert tuples(judge.read(path)) == in_mysql()
    assert loaded_at and commit_time_of_an_idle_row() == loaded_at, "the table was loaded again"
