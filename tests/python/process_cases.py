"""Signals, and the interpreter's start and end. Each case is a program of its own."""

import subprocess
import sys

import pytest

PRELUDE = """
import aglet, os, signal, sys, threading, time
lake = aglet.connect({"execution.checkpointing.interval": "1h"})
lake.sql('''
    CREATE TABLE t (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING)
    WITH ('connector' = 'hudi', 'path' = 't', 'table.type' = 'MERGE_ON_READ');
    CREATE TABLE ticks (id BIGINT, name STRING) WITH ('connector' = 'datagen', 'rows-per-second' = '1000');
    CREATE TABLE slow WITH ('number-of-rows' = '100000000') LIKE ticks;
    CREATE TABLE files (id BIGINT, name STRING)
    WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'csv', 'source.monitor-interval' = '10ms')''')

def signal_soon(number):
    threading.Timer(0.2, os.kill, (os.getpid(), number)).start()

def read_with_pyarrow(result):
    try:
        pyarrow.RecordBatchReader.from_stream(result).read_all()
    except Exception as error:
        assert "interrupted" in str(error)
        for _ in range(100):
            time.sleep(0.001)

def start_job_with_an_uncommitted_row():
    os.mkdir("in")
    job = lake.sql("INSERT INTO t SELECT * FROM files")
    with open("row", "w") as file:
        file.write("1,a\\n")
    os.rename("row", "in/row.csv")
    while not job.progress.rows_read:
        time.sleep(0.005)
    assert not job.progress.rows_committed
    return job
"""


def run(program, status=0):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (status, "")
    return done.stdout


def count(lake):
    return lake.query("SELECT count(*) FROM t").to_arrow()[0][0].as_py()


@pytest.mark.parametrize(
    "call",
    [
        "lake.sql('INSERT INTO t SELECT * FROM slow')",
        "lake.sql('SELECT count(*) FROM slow')",
        "lake.sql('SELECT * FROM ticks; SELECT 1')",
        "lake.sql('SELECT * FROM ticks').wait()",
        "lake.register('all', lake.sql('SELECT * FROM ticks'))",
        "read_with_pyarrow(lake.sql('SELECT * FROM ticks'))",
    ],
)
def test_ctrl_c_ends_a_call_and_leaves_the_connection_usable(lake, call):
    lake.sql("INSERT INTO t VALUES (1, 'a')")
    program = f"""{PRELUDE}
{"import pyarrow" if "pyarrow" in call else ""}
signal_soon(signal.SIGINT)
try:
    {call}
except KeyboardInterrupt:
    print(lake.jobs(), lake.sql("SELECT 1 AS one").columns)"""
    assert run(program) == "[] ['one']\n"
    assert count(lake) == 1


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("del job, lake", 0),
        ("signal.signal(signal.SIGTERM, lambda *_: sys.exit(7)); signal_soon(signal.SIGTERM); job.wait()", 7),
        ("print(end='') if (child := os.fork()) == 0 else os.waitpid(child, 0)", 0),
    ],
)
def test_jobs_commit_when_the_interpreter_exits(lake, ending, status):
    ignore_fork_warning = "import warnings; warnings.simplefilter('ignore', DeprecationWarning)"
    run(f"{ignore_fork_warning}{PRELUDE}job = start_job_with_an_uncommitted_row()\n{ending}", status)
    assert count(lake) == 1


def test_further_signals_leave_a_call_and_then_the_exit_that_wait_for_a_silent_server(lake):
    program = f"""{PRELUDE}
import socket
silent = socket.create_server(("127.0.0.1", 0))

def keep_signalling():
    held = silent.accept()
    while True:
        time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

def interrupt_only_aglet(number, frame):
    if frame.f_code.co_name in ("sql", "shut_down"):
        raise KeyboardInterrupt

signal.signal(signal.SIGINT, interrupt_only_aglet)
threading.Thread(target=keep_signalling, daemon=True).start()
try:
    lake.sql(f'''
        CREATE TABLE away (id INT PRIMARY KEY NOT ENFORCED) WITH ('connector' = 'mysql-cdc', 'hostname' = '127.0.0.1',
          'port' = '{{silent.getsockname()[1]}}', 'username' = 'u', 'password' = 'p', 'database-name' = 'd',
          'table-name' = 't', 'connect.timeout' = '1h');
        SELECT * FROM away''')
except KeyboardInterrupt:
    print("left")"""
    assert run(program, 130) == "left\n"


def test_a_last_commit_that_fails_is_reported(lake):
    program = PRELUDE + "start_job_with_an_uncommitted_row(); os.rename('t', 'gone'); open('t', 'w').close()"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert "line 1: INSERT INTO `t`: " in done.stderr


def test_it_exits_cleanly_with_daemon_threads_inside_calls(lake):
    run(f"""{PRELUDE}
unread, gathered = lake.sql("SELECT * FROM ticks"), lake.sql("SELECT * FROM ticks")
job = start_job_with_an_uncommitted_row()

def repeat(call):
    while True:
        try:
            call()
        except aglet.Error:
            pass

class SlowToGo:
    def __del__(self, sleep=time.sleep):
        sleep(0.1)

sys.held = SlowToGo()
for call in (job.wait, gathered.wait, lambda: lake.sql("SELECT count(*) FROM slow")):
    threading.Thread(target=repeat, args=[call], daemon=True).start()
time.sleep(0.1)""")
    assert count(lake) == 1


def test_importing_and_a_statement_load_next_to_nothing():
    program = """if True:
        import sys
        before = set(sys.modules)
        import aglet
        aglet.connect().sql("CREATE TABLE t (a INT); SELECT 1")
        print(*sorted(name for name in set(sys.modules) - before if not name.startswith("aglet")))"""
    assert set(run(program).split()) <= {"__future__", "atexit"}
