"""Runs the aglet program as a user does."""

import contextlib
import json
import os
import subprocess
import time
from signal import SIGTERM

from tools.environment import AGLET, ROOT

TIMEOUT_S = 60


def wait_until(condition, timeout_s=TIMEOUT_S):
    """Returns the first true value of `condition()`, or fails the test."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {timeout_s} s"
        time.sleep(0.02)
    return value


def with_clause(options):
    """Flink SQL's WITH (...) for a dict of options, leaving out those that are None."""

    def quote(value):
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return "'" + text.replace("'", "''") + "'"

    pairs = (f"{quote(key)} = {quote(value)}" for key, value in options.items() if value is not None)
    return f"WITH ({', '.join(pairs)})"


class Process:
    """One run. Its output goes to files, so it never blocks and can be read at any time."""

    def __init__(self, command, folder, environment, stdin, stdout=None):
        self._folder = folder
        (folder / "stdin").write_text(stdin)
        with (
            open(folder / "stdin") as source,
            open(stdout or folder / "stdout", "w") as out,
            open(folder / "stderr", "w") as err,
        ):
            self._process = subprocess.Popen(
                command, cwd=folder.parent, env=environment, stdin=source, stdout=out, stderr=err
            )
        self.pid = self._process.pid

    @property
    def returncode(self):
        """None while it runs."""
        return self._process.poll()

    @property
    def stdout(self):
        return (self._folder / "stdout").read_text(errors="replace")

    @property
    def stderr(self):
        return (self._folder / "stderr").read_text(errors="replace")

    @property
    def rows(self):
        """The complete lines printed so far under --format json."""
        return [json.loads(line) for line in self.stdout.split("\n")[:-1]]

    def wait(self, *, check=True, timeout_s=TIMEOUT_S):
        # Popen's own timeout polls ever more slowly, which would add half to a typical run.
        deadline = time.monotonic() + timeout_s
        while self.returncode is None:
            assert time.monotonic() < deadline, f"aglet still runs after {timeout_s} s:\n{self.stderr}"
            time.sleep(0.002)
        assert not check or self.returncode == 0, f"aglet exited with {self.returncode}:\n{self.stderr}"
        return self

    def wait_until(self, condition, timeout_s=TIMEOUT_S):
        """Like the function, but fails at once if the process ends first."""

        def holds():
            ended = self.returncode is not None
            value = condition()
            assert value or not ended, f"aglet exited with {self.returncode}:\n{self.stderr}"
            return value

        return wait_until(holds, timeout_s)

    def signal(self, number):
        self._process.send_signal(number)

    def stop(self, number=SIGTERM):
        """Signals, and expects a clean exit."""
        self.signal(number)
        return self.wait()

    def kill(self):
        self._process.kill()
        self._process.wait()


class Aglet:
    """Runs aglet in `folder`. In scripts, ${WAREHOUSE} stands for `warehouse`."""

    def __init__(self, folder):
        self.warehouse = folder / "warehouse"
        self.warehouse.mkdir()
        self._folder = folder
        self._processes = []

    def start(self, *arguments, sql=None, env=None, stdin="", stdout=None):
        """Starts `aglet ARGUMENTS [-f SCRIPT]` in the background, in the zone UTC unless `env` sets TZ."""
        folder = self._folder / f"run-{len(self._processes)}"
        folder.mkdir()
        command = [ROOT / AGLET, *map(str, arguments)]
        if sql is not None:
            (folder / "script.sql").write_text(sql.replace("${WAREHOUSE}", str(self.warehouse)))
            command += ["-f", folder / "script.sql"]
        self._processes.append(Process(command, folder, {**os.environ, "TZ": "UTC", **(env or {})}, stdin, stdout))
        return self._processes[-1]

    @contextlib.contextmanager
    def start_piped(self, *arguments, **how):
        """`start`, with standard output in a pipe, so that the program waits while the test does not read."""
        reading, writing = os.pipe()
        with open(reading) as output:
            process = self.start(*arguments, stdout=writing, **how)
            try:
                yield process, output
            finally:
                process.kill()

    def run(self, *arguments, check=True, timeout_s=TIMEOUT_S, **how):
        """`start`, then wait for the end."""
        return self.start(*arguments, **how).wait(check=check, timeout_s=timeout_s)

    def sql(self, script, *arguments, **how):
        """Runs a script under --until-caught-up."""
        return self.run("--until-caught-up", *arguments, sql=script, **how)

    def query(self, script, *arguments, **how):
        """The rows that a script prints, as dicts."""
        return self.sql(script, "--format", "json", *arguments, **how).rows

    def error(self, script, *arguments, **how):
        """Standard error of a script that must fail, and not by crashing."""
        process = self.sql(script, *arguments, check=False, **how)
        assert process.returncode > 0, f"aglet exited with {process.returncode}:\n{process.stderr}"
        return process.stderr

    def kill_all(self):
        for process in self._processes:
            process.kill()
