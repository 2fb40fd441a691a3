"""Runs libFuzzer on each of Aglet's parsers, under ASan and UBSan. What it learns is kept for the next run."""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tools.environment import CACHE, ROOT
from tools.fuzz_seeds import SEEDS

FUZZER = ROOT / "build" / "address" / "fuzzer"
KEPT = CACHE / "fuzz"


def survives(target: str, seconds: int) -> bool:
    corpus = KEPT / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]() if target in SEEDS else []):
        (corpus / f"real-{number}").write_bytes(seed)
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
