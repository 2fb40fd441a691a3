"""The Python package as pip installs it into a plain virtual environment, beside PyPI's data-frame libraries.

AGLET_TEST_PACKAGE names what to install in place of this checkout, such as a wheel or a git URL, and
AGLET_TEST_PYTHON another interpreter.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.aglet import Process
from tests.support.cdc import create_names, mirror, rows_of
from tools.bench import python as benchmarks
from tools.bench.runner import Runner
from tools.environment import ROOT
from tools.package.virtual_environment import make_environment

CASES = ROOT / "tests" / "python"
ENVIRONMENT = {"TZ": "UTC", "AWS_EC2_METADATA_DISABLED": "true"}

# In one process with the other users of Spark, so that the package is built once.
pytestmark = pytest.mark.usefixtures("jvms")


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    yield make_environment(folder, os.environ.get("AGLET_TEST_PACKAGE", ROOT), os.environ.get("AGLET_TEST_PYTHON"))
    shutil.rmtree(folder)


@pytest.fixture
def start(programs, tmp_path):
    """start(program, *arguments) runs one of the environment's in `tmp_path`, with none of our variables."""
    started = []

    def run(program, *arguments, **variables):
        folder = tmp_path / f"run-{len(started)}"
        folder.mkdir()
        started.append(Process([programs / program, *arguments], folder, ENVIRONMENT | variables, ""))
        return started[-1]

    yield run
    for process in started:
        process.kill()


@pytest.mark.parametrize("cases", sorted(path.name for path in CASES.glob("*_cases.py")))
def test_inside_the_environment(start, tmp_path, cases):
    shutil.copytree(CASES, tmp_path, dirs_exist_ok=True)
    process = start("python", "-m", "pytest", "--basetemp=temporary", cases).wait(check=False, timeout_s=180)
    assert process.returncode == 0, process.stdout + process.stderr


def test_a_mirror_gives_spark_mysqls_rows_through_python_and_the_command(start, mysql, spark, tmp_path):
    def check():
        rows = spark("1.2.0").read(tmp_path / "target", "id", "name")
        assert sorted((row["id"], row["name"]) for row in rows) == rows_of(mysql)

    create_names(mysql, 5_000)
    (tmp_path / "job.sql").write_text(mirror(mysql).replace("${WAREHOUSE}", str(tmp_path)))
    program = """if True:
        import aglet, logging
        logging.basicConfig(level="INFO")
        job = aglet.connect().sql(open("job.sql").read())
        print(job.progress.rows_committed, flush=True)
        while job.progress.rows_read < 5_020:
            job.wait(0.01)"""
    process = start("python", "-c", program)
    assert process.wait_until(lambda: process.stdout) == "5000\n"
    mysql.sql("DELETE FROM t WHERE id <= 20")
    assert "INFO:aglet:INSERT INTO `target`: committed 5,000 rows" in process.wait().stderr
    check()

    mysql.sql("UPDATE t SET name = '新' WHERE id % 100 = 0")
    assert "committed 100 rows" in start("aglet", "--until-caught-up", "-f", "job.sql").wait().stderr
    check()


def test_the_command_has_the_programs_exit_statuses_and_signals(start):
    assert start("aglet", "--no-such-flag").wait(check=False).returncode == 2
    endless = "CREATE TABLE t (a INT) WITH ('connector' = 'datagen'); SELECT * FROM t"
    process = start("python", "-m", "aglet", "--format", "json", "-e", endless)
    process.wait_until(lambda: process.rows)
    process.stop(signal.SIGINT)


@pytest.mark.parametrize("order", ["aglet, pyarrow.fs, duckdb, ssl", "ssl, duckdb, pyarrow.fs, aglet"])
def test_it_shares_a_process_with_pyarrow_and_duckdb(start, programs, order):
    # Both sides start AWS's SDK, and use Parquet, DuckDB and the C++ library's streams and exceptions.
    program = f"""if True:
        import {order}
        import pyarrow.parquet, socket
        (deaf := socket.socket()).bind(("127.0.0.1", 0))
        endpoint = "http://%s:%d" % deaf.getsockname()
        pyarrow.fs.S3FileSystem(endpoint_override=endpoint, anonymous=True, region="none")
        lake = aglet.connect()
        lake.register("given", pyarrow.table({{"id": [1, 2, 3], "kind": ["a", "b", "a"]}}))
        lake.sql('''CREATE TABLE t (id BIGINT PRIMARY KEY NOT ENFORCED, kind STRING)
                    WITH ('connector' = 'hudi', 'path' = 't'); INSERT INTO t SELECT * FROM given''')
        groups = lake.query("SELECT kind, count(*) AS n FROM t GROUP BY kind")
        print(duckdb.sql("SELECT * FROM groups ORDER BY kind").fetchall(), pyarrow.parquet.read_table("t").num_rows)
        try:
            lake.inspect("s3://bucket/t", {{"s3.endpoint": endpoint}})
        except aglet.InvalidError as error:
            print("no access key" in str(error), pyarrow.default_memory_pool().backend_name)
        print(open("/proc/self/maps").read())"""
    results, refusal, maps = start("python", "-c", program, HOME="/nonexistent").wait().stdout.split("\n", 2)
    assert (results, refusal) == ("[('a', 2), ('b', 1)] 3", "True mimalloc")
    loaded = {Path(path) for path in re.findall(r" r-xp .*? (/.*)", maps)}
    assert {path.name for path in loaded if path.is_relative_to(programs.parent)} >= {
        "libaglet_arrow.so.2500",
        "libaglet_stdc++.so.6",
        "libduckdb.so",
    }
    assert not [path for path in loaded if path.is_relative_to(ROOT)]


def test_the_examples_in_the_docs_run_and_pass_mypy(start, programs, mysql, tmp_path):
    mysql.sql("""
        CREATE TABLE orders (id BIGINT PRIMARY KEY, item TEXT, status TEXT, amount DECIMAL(10, 2));
        INSERT INTO orders VALUES (1, 'lamp', 'new', 20)""")
    (tmp_path / "examples").mkdir()
    script = (ROOT / "examples" / "mirror.sql").read_text().replace("'shop'", f"'{mysql.name}'")
    (tmp_path / "examples" / "mirror.sql").write_text(script)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)
    (tmp_path / "manual.py").write_text("\n".join([*examples, "print(lake.jobs())"]))
    variables = {"MYSQL_PORT": str(mysql.server.port), "MYSQL_PASSWORD": mysql.cdc_options("orders")["password"]}
    assert start("python", "manual.py", MIRROR_PATH="mirror", **variables).wait().stdout == "[]\n"

    (tmp_path / "mypy.ini").write_text("[mypy-pandas.*,polars.*,pyarrow.*]\nfollow_imports = skip\n[mypy]\n")
    (tmp_path / "wrong.py").write_text("import aglet\naglet.connect().sql('').progress.rows_read.upper()\n")
    mypy = [sys.executable, "-m", "mypy", "--strict", "--disable-error-code=import-untyped"]
    command = [*mypy, "--python-executable", programs / "python", "manual.py", "wrong.py"]
    found = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.splitlines()[:-1]
    assert found == ['wrong.py:2: error: "int" has no attribute "upper"  [attr-defined]']


def test_the_benchmarks_give_the_right_rows(programs, tmp_path, monkeypatch):
    monkeypatch.setattr(benchmarks, "RUNS_OF_A_SHORT_JOB", 1)
    with ExitStack() as cleanup:
        runner = Runner(cleanup, tmp_path, rows=1000, runs=1, with_peers=False)
        runner.python = programs / "python"
        assert benchmarks.small(runner).targets and benchmarks.frame_upsert(runner).peers
