"""Loading a table onto S3 and HDFS, beside loading it locally and copying its files there."""

import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

from tools.bench.measure import Measurement, measure_process
from tools.bench.result import Result, require
from tools.bench.runner import Runner
from tools.environment import AGLET
from tools.peers.hdfs import Hdfs
from tools.peers.relay import relay
from tools.peers.s3 import BUCKET, S3

COPYING_THREADS = 4


def _load(runner: Runner, root: str, settings: dict[str, str], put: Callable[[str, bytes], None]) -> Result:
    local = runner.aglet("bulk-insert")

    def copy(folder: Path) -> Measurement:
        def send(file: Path) -> None:
            put(quote(f"{folder.name}/{file.relative_to(local.table)}"), file.read_bytes())

        def send_all() -> None:
            with ThreadPoolExecutor(COPYING_THREADS) as threads:
                list(threads.map(send, filter(Path.is_file, local.table.rglob("*"))))

        # Apart, because every later run would inherit this process's peak memory.
        copier = multiprocessing.get_context("fork").Process(target=send_all)
        started, cpu_before_s = time.monotonic(), sum(os.times()[2:4])
        copier.start()
        copier.join()
        require("the copy's exit status", copier.exitcode, 0)
        return Measurement(time.monotonic() - started, sum(os.times()[2:4]) - cpu_before_s, 0, folder)

    def load(folder: Path) -> Measurement:
        script = runner.script("bulk-insert", folder)
        options = "".join(f", 'hadoop.{key}' = '{value}'" for key, value in settings.items())
        script.write_text(script.read_text().replace(f"'{folder}/target'", f"'{root}/{folder.name}'{options}"))
        return measure_process([AGLET, "-f", script], None, folder)

    copied = runner.median(copy)
    result = Result(runner.median(load), {"local": local, "copy": copied})
    require("count(*)", runner.count_with_aglet(result.aglet.folder / "script.sql"), runner.rows)
    result.limit_ratio(result.aglet.wall_s / (local.wall_s + copied.wall_s), "the local load and the copy", 1.5)
    return result


def s3_load(runner: Runner, delay_s: float = 0) -> Result:
    with S3(runner.new_folder()) as s3, relay(s3.port, delay_s) if delay_s else nullcontext(s3.port) as s3.port:
        settings = s3.client_settings | {"fs.s3a.endpoint": f"http://127.0.0.1:{s3.port}"}

        def put(path: str, content: bytes) -> None:
            require("copying a file", s3.request("PUT", f"/{BUCKET}/{path}", content)[0], 200)

        return _load(runner, f"s3a://{BUCKET}", settings, put)


def hdfs_load(runner: Runner) -> Result:
    opener = build_opener(ProxyHandler({}))
    with Hdfs(runner.new_folder()) as hdfs:

        def put(path: str, content: bytes) -> None:
            try:
                opener.open(Request(f"http://localhost:{hdfs.http_port}/webhdfs/v1/{path}?op=CREATE", method="PUT"))
            except HTTPError as redirect:
                opener.open(Request(redirect.headers["location"], content, method="PUT")).close()

        return _load(runner, hdfs.uri, hdfs.client_settings, put)
