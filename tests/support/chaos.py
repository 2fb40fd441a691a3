"""A MySQL workload whose every state can be recognised, a job that mirrors it, faults, and the judge of the outcome."""

import os
import random
import re
import signal
import time
import zlib
from datetime import datetime, timedelta

import pymysql

from tests.support.aglet import wait_until, with_clause
from tests.support.background import in_background
from tests.support.cdc import source
from tests.support.fronts import LOST, remote_exception, s3_error

COLUMNS = "id BIGINT NOT NULL PRIMARY KEY NOT ENFORCED, region STRING, balance BIGINT"
HOT_KEYS = 12
# Each transaction ends by putting a checksum of all other rows into row 0.
SEAL = """SELECT COALESCE(SUM(CRC32(CONCAT_WS('|', id, region, balance))), 0) INTO @sum FROM t WHERE id > 0;
    UPDATE t SET balance = @sum WHERE id = 0"""
# How a job may end by itself. A supervisor would start it again.
FAIR_ENDS = "another copy of this job|paused for too long|connect to|Lost connection"


def is_whole(rows):
    """Whether MySQL had exactly these rows between two transactions. Negative keys are another writer's."""
    checksum = sum(zlib.crc32("|".join(map(str, row)).encode()) for row in rows if row[0] > 0)
    return [row[2] for row in rows if row[0] == 0] == [checksum]


def tuples(rows):
    return sorted((row["id"], row["region"], row["balance"]) for row in rows)


def create_accounts(database, rows=300):
    values = ", ".join(f"({key}, 'r{key % 3}', 0)" for key in range(rows))
    database.sql(f"""CREATE TABLE t (id BIGINT PRIMARY KEY, region VARCHAR(9), balance BIGINT);
        INSERT INTO t VALUES {values}; {SEAL}""")


def sealed_writes(database, seed):
    """Keeps changing the hot keys, and outlasts restarts of the server."""
    rng = random.Random(seed)

    def change():
        key, other, region = rng.randint(1, HOT_KEYS), rng.randint(1, HOT_KEYS), f"'r{rng.randrange(5)}'"
        return rng.choice(
            [
                f"REPLACE INTO t VALUES ({key}, {region}, {rng.randrange(1000)})",
                f"UPDATE t SET balance = balance + {rng.randint(-9, 9)} WHERE id IN ({key}, {other})",
                f"UPDATE t SET region = {region} WHERE id = {key}",
                f"UPDATE IGNORE t SET id = {other} WHERE id = {key}",
                f"DELETE FROM t WHERE id = {key}",
            ]
        )

    def write(stop):
        while not stop.wait(0.05):
            try:
                with database.connect() as connection, connection.cursor() as cursor:
                    while not stop.wait(0.01):
                        changes = "; ".join(change() for _ in range(rng.randint(1, 6)))
                        cursor.execute(f"BEGIN; {changes}; {SEAL}; {'ROLLBACK' if rng.random() < 0.1 else 'COMMIT'}")
                        while cursor.nextset():
                            pass
            except (pymysql.OperationalError, pymysql.InterfaceError, RuntimeError):
                continue  # The server is down, or has yet to cache the password.

    return in_background(write)


class Mirror:
    """A supervised job from the accounts to a Hudi table at `path`. Each public method up to `judge` is a fault."""

    def __init__(self, aglet, database, seed, options, path=None):
        self.aglet, self.database, self.rng = aglet, database, random.Random(seed)
        self.path = path or aglet.warehouse / "target"
        self.cleans = "aglet.clean.min-retention" in options
        clause = with_clause({"connector": "hudi", "path": self.path, **options})
        self.target = f"CREATE TABLE target ({COLUMNS}) PARTITIONED BY (region) {clause};"
        self.script = f"""SET 'execution.checkpointing.interval' = '100ms';
            {source(database, COLUMNS)} {self.target} INSERT INTO target SELECT * FROM source;"""
        self._running, self._runs = [], [aglet.sql(self.script)]

    def _start(self):
        self._runs.append(job := self.aglet.start(sql=self.script))
        self._running.append(job)
        return job

    def _reap(self):
        for job in [job for job in self._running if job.returncode is not None]:
            self._running.remove(job)
            assert job.returncode in (1, 75) and re.search(FAIR_ENDS, job.stderr.split("[ERROR]")[-1]), job.stderr

    def commits(self):
        return [time for job in self._runs for time in re.findall(r"committed .* as (\d{17})", job.stderr)]

    def go_on(self):
        """Waits for another commit, with a job started whenever none runs."""

        def has_committed():
            self._reap()
            if not self._running:
                self._start()
            return len(self.commits()) > before

        before = len(self.commits())
        wait_until(has_committed, timeout_s=180)

    def kill(self):
        time.sleep(self.rng.uniform(0, 0.15))
        self._reap()
        while self._running:
            self._running.pop().kill()

    def terminate(self):
        self._reap()
        for job in self._running:
            job.signal(signal.SIGTERM)
        for job in list(self._running):
            if job.wait(check=False).returncode in (0, -signal.SIGTERM, 128 + signal.SIGTERM):
                self._running.remove(job)
        self._reap()

    def start_copy(self):
        self._start()

    def pause_past_the_lease(self):
        """In the middle of a commit. Leases go by their files' times, so those are set back in place of a long wait."""
        self.kill()
        self.go_on()
        (job,) = self._running
        meta = self.path / ".hoodie"
        lease = self.rng.choice(["lock", ".heartbeat/[0-9]*"])

        def caught():
            job.signal(signal.SIGSTOP)
            os.waitid(os.P_PID, job.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            if any(meta.glob(lease)):
                return True
            job.signal(signal.SIGCONT)
            return False

        job.wait_until(caught)
        for file in [*meta.glob("lock"), *meta.glob(".heartbeat/*"), *meta.glob("**/*inflight")]:
            os.utime(file, (time.time() - 600,) * 2)
        self._running.remove(job)
        for _ in range(self.rng.randint(1, 4)):
            self.go_on()
        self._running.append(job)
        job.signal(signal.SIGCONT)

    def restart_mysql(self):
        self.database.server.stop()
        self.database.server.start()

    def kill_mysql(self):
        self.database.server.kill()
        self.database.server.start()

    def compact(self, *flags):
        compactor = self.aglet.start("compact", self.path, "--schedule", *flags)
        if self.rng.random() < 0.5:
            compactor.wait()
        else:
            time.sleep(self.rng.uniform(0, 0.1))
            compactor.kill()

    def break_store(self, proxy, kind):
        """Requests are refused, lost, or carried out with their answer lost. Then the job may be killed in the dark."""
        busy = s3_error(503, "SlowDown") if kind == "s3" else remote_exception(503, "RetriableException")
        rng, broken = random.Random(self.rng.random()), []

        def meddle(request, send):
            broken.append(request)
            return rng.choice([lambda: busy, lambda: LOST, lambda: send() and LOST, send])()

        proxy.meddle = meddle
        wait_until(lambda: self._reap() or len(broken) >= 12 or not self._running)
        if self.rng.random() < 0.5:
            self.kill()
        proxy.meddle = lambda request, send: send()

    def break_metastore(self, tap):
        setattr(tap, self.rng.choice(["silent", "refusing"]), True)
        tap.hang_up()
        self.go_on()
        self.go_on()
        tap.silent = tap.refusing = False
        tap.hang_up()

    def verify(self):
        """Fails at any finding but another writer's keys."""
        run = self.aglet.run("verify", self.path, "--format", "json", sql=self.script, check=False, timeout_s=180)
        *findings, summary = run.rows
        assert "source_rows" in summary, run.stderr
        wrong = [line for line in findings if line["kind"] != "note" and not line.get("key", "").startswith("-")]
        assert not wrong, wrong

    def check_history(self):
        """The table was whole before each commit that a job logged, which covers those that one died too soon to."""
        queries = []
        for instant in sorted(self.commits())[1:]:
            before = datetime.strptime(instant, "%Y%m%d%H%M%S%f") - timedelta(milliseconds=1)
            hint = f"/*+ OPTIONS('read.end-commit' = '{before.strftime('%Y%m%d%H%M%S%f')[:-3]}') */"
            queries.append(f"SELECT '{instant}' AS instant, * FROM target {hint};")
        states = {}
        for row in self.aglet.query(self.target + "".join(queries), timeout_s=180):
            states.setdefault(row["instant"], []).append(row)
        assert len(states) == len(queries)
        torn = [instant for instant, rows in states.items() if not is_whole(tuples(rows))]
        assert not torn, f"torn before {torn}"

    def judge(self, read_with_spark, foreign_rows=()):
        """Once the writes have ended."""
        self.terminate()
        self._runs.append(self.aglet.sql(self.script, timeout_s=180))
        expected = sorted([*self.database.sql("SELECT * FROM t"), *foreign_rows])
        assert is_whole(expected)
        assert tuples(read_with_spark(self.path)) == expected, "Spark reads other rows"
        self.verify()
        if not self.cleans:
            self.check_history()
