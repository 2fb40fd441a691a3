"""`./dev install` and `./dev package`, from a clone of what is committed, which is deleted before either is used."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.aglet import Process
from tests.support.cdc import commits
from tests.support.terminal import Terminal
from tools.environment import ROOT


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    clone = folder / "clone"
    subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), clone], check=True)
    subprocess.run([clone / "dev", "install", "prefix"], cwd=folder, check=True)
    subprocess.run([clone / "dev", "package"], cwd=folder, check=True)
    (archive,) = clone.glob("build/*.tar.gz")
    subprocess.run(["tar", "-xzf", archive], cwd=folder, check=True)
    shutil.rmtree(clone)
    (folder / "prefix").rename(folder / "moved installation")
    (folder / archive.name.removesuffix(".tar.gz")).rename(folder / "moved archive")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(params=["installation", "archive"])
def home(made, request):
    return made / f"moved {request.param}"


@pytest.fixture
def start(home, tmp_path):
    """start(*arguments) runs the program through a symbolic link, with no environment."""
    (tmp_path / "aglet").symlink_to(home / "bin/aglet")
    started = []

    def run(*arguments):
        folder = tmp_path / f"run-{len(started)}"
        folder.mkdir()
        started.append(Process([tmp_path / "aglet", *arguments], folder, {}, ""))
        return started[-1]

    yield run
    for process in started:
        process.kill()


def test_the_quickstart(home, start):
    rows = start("-f", home / "share/doc/aglet/examples/quickstart.sql", "--format", "json").wait().rows
    assert sorted(row["item"] for row in rows[:-1]) == ["chair", "desk", "lamp"] and rows[-1] == {"orders": 1_000_001}


def test_a_mirror_loads_nothing_from_elsewhere(home, start, mysql, tmp_path):
    mysql.sql(f"""
        CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9) CHARACTER SET gbk);
        INSERT INTO t VALUES (1, '灯'), (2, 'desk'), (3, 'desk');
        CREATE USER {mysql.name} IDENTIFIED WITH caching_sha2_password BY 'secret';
        GRANT SELECT, REPLICATION CLIENT, REPLICATION SLAVE ON *.* TO {mysql.name}""")
    tables = f"""
        SET 'execution.checkpointing.interval' = '100ms';
        CREATE TABLE source (id INT PRIMARY KEY NOT ENFORCED, name STRING) WITH (
          'connector' = 'mysql-cdc', 'hostname' = 'localhost', 'port' = '{mysql.server.port}',
          'username' = '{mysql.name}', 'password' = 'secret', 'database-name' = '{mysql.name}', 'table-name' = 't');
        CREATE TABLE target (id INT PRIMARY KEY NOT ENFORCED, name STRING) WITH ('connector' = 'hudi', 'path' = 't');"""
    query = "SELECT name, count(*) AS n FROM target GROUP BY name ORDER BY name;"
    job = start("--format", "csv", "-e", f"{tables} INSERT INTO target SELECT * FROM source; {query}")
    job.wait_until(lambda: job.stdout == "name,n\ndesk,2\n灯,1\n")
    before = commits(job)
    mysql.sql("UPDATE t SET name = '灯' WHERE id = 2")
    job.wait_until(lambda: commits(job) > before)

    code = {Path(path) for path in re.findall(r" r-xp .*? (/.*)", Path(f"/proc/{job.pid}/maps").read_text())}
    assert {"libduckdb.so", "caching_sha2_password.so"} <= {path.name for path in code}
    outside = {path.name for path in code if not path.is_relative_to(home)}
    assert all(re.match(r"ld-|lib(c|m|dl|rt|pthread|resolv|nss_\w+)[.-]", name) for name in outside), outside
    job.stop()
    assert start("--format", "csv", "-e", tables + query).wait().stdout == "name,n\ndesk,1\n灯,2\n"


def test_the_shell_finds_the_systems_terminal(home, tmp_path):
    with Terminal(tmp_path, program=home / "bin/aglet") as terminal:
        terminal.enter("SELECT 6 * 7;\r", "42")
        assert "dumb terminal" not in terminal.screen


def test_bash_completes(home):
    script = """source "$0/share/bash-completion/completions/aglet"
        COMP_WORDS=("$0/bin/aglet" verify --rep); COMP_CWORD=2; _aglet "$0/bin/aglet"; echo "${COMPREPLY[@]}" """
    assert subprocess.check_output(["bash", "-c", script, home], text=True) == "--repair\n"


def test_no_file_names_the_environment_or_the_checkout(home, made):
    files = [file for file in home.rglob("*") if file.is_file()]
    assert len(files) > 100 and not any(file.is_symlink() for file in files)
    for file in files:
        content = file.read_bytes()
        assert os.fsencode(sys.prefix) not in content and os.fsencode(made) not in content, file


def test_the_notices_hold_each_licence(home):
    notices = (home / "share/doc/aglet/THIRD-PARTY-NOTICES.txt").read_text()
    licences = dict(re.findall(r"^={80}\n(\S+) .*?\): (.*)$", notices, re.MULTILINE))
    assert {"libarrow", "libduckdb", "cyrus-sasl", "libstdcxx", "nlohmann_json"} <= licences.keys()
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices and "GCC RUNTIME LIBRARY EXCEPTION" in notices
    # docs/install.md names these.
    copyleft = {name for name, licence in licences.items() if "GPL" in licence}
    assert copyleft == {"keyutils", "libiconv", "mariadb-connector-c", "libgcc", "libstdcxx"}
