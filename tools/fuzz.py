"""Runs libFuzzer on each of Aglet's parsers, under ASan and UBSan. What it learns is kept for the next run."""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from tools.environment import CACHE, ROOT

FUZZER = ROOT / "build" / "address" / "fuzzer"
KEPT = CACHE / "fuzz"


def sql_seeds() -> Iterator[str]:
    """The tests' own scripts and expressions, which between them use all of the grammar."""
    for path in sorted((ROOT / "tests").rglob("*.sql")):
        yield "\n".join(line for line in path.read_text().splitlines() if not line.startswith("--"))
    for path in sorted((ROOT / "tests" / "expressions").iterdir()):
        yield from (f"SELECT {text}" for text in re.findall(r"^(.+?)  =>", path.read_text(), re.MULTILINE))


def survives(target: str, seconds: int) -> bool:
    corpus = KEPT / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(sql_seeds() if target == "sql" else []):
        (corpus / f"test-{number}").write_text(seed)
    flags = [f"-max_total_time={seconds}", "-max_len=4096", "-timeout=30", "-rss_limit_mb=4096"]
    command = [str(FUZZER), target, str(corpus), *flags, f"-artifact_prefix={KEPT}/{target}-"]
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True, errors="replace")
    report = [line for line in done.stderr.splitlines() if not re.match(r'#\d|\s*NEW_FUNC|INFO:|"', line)]
    if done.returncode == 0:
        print(f"{target}: {report[-1]}", flush=True)
    else:
        print("\n".join(report), f"{target} FAILED. To see it again: {FUZZER} {target} FILE", sep="\n", flush=True)
    return done.returncode == 0


def main() -> int:
    targets = subprocess.check_output([FUZZER], text=True).split()
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("targets", nargs="*", choices=targets, metavar="TARGET", help=", ".join(targets))
    arguments = parser.parse_args()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda target: survives(target, arguments.seconds), arguments.targets or targets))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
