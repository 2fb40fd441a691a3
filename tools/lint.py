"""Checks format and runs the linters: clang-format, clang-tidy, ruff, and mypy on python/ and tools/."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from tools.environment import CACHE, ROOT

SOURCE_ROOT = ROOT / "src"
PRECOMPILED = SOURCE_ROOT / "precompiled.h"
TYPED = (ROOT / "python", ROOT / "tools")
PASSED = CACHE / "clang-tidy"
# What the environment's gcc knows without being told.
TOOLCHAIN_FLAGS = (
    f"-isystem{sys.prefix}/include",
    f"--gcc-toolchain={sys.prefix}",
    *(f"--sysroot={path}" for path in Path(sys.prefix).glob("*-conda-*/sysroot")),
)


def succeeds(*command: str | Path) -> bool:
    """Runs a tool, and shows its output only if it fails."""
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        print(done.stdout, end="", flush=True)
    return done.returncode == 0


@cache
def direct_includes(file: Path) -> list[Path]:
    names = re.findall(r'^#include "(.+?)"', file.read_text(), re.MULTILINE)
    return [path for name in names for folder in (file.parent, SOURCE_ROOT) if (path := folder / name).exists()]


def with_includes(file: Path) -> set[Path]:
    """The file, and every header of the project that it sees."""
    seen, pending = set(), [file, PRECOMPILED]
    while pending:
        if (path := pending.pop()) not in seen:
            seen.add(path)
            pending += direct_includes(path)
    return seen


def compile_flags() -> dict[Path, tuple[str, ...]]:
    """For each source file, those of gcc's flags that clang needs to parse it."""
    flags = {}
    for entry in json.loads((ROOT / "build" / "compile_commands.json").read_text()):
        if (file := Path(entry["file"]).resolve()).is_relative_to(SOURCE_ROOT):
            words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
            kept = [word for word in words if word.startswith(("-I", "-isystem", "-D", "-std="))]
            flags[file] = (*kept, *TOOLCHAIN_FLAGS)
    return flags


def verdict_path(file: Path, flags: tuple[str, ...], tool_version: bytes) -> Path:
    """Exists if clang-tidy has passed this very input, in any checkout."""
    digest = hashlib.sha256(tool_version + " ".join(flags).replace(str(ROOT), "").encode())
    for path in [ROOT / ".clang-tidy", ROOT / "environment.yml", *sorted(with_includes(file))]:
        digest.update(f"\0{path.relative_to(ROOT)}\0".encode() + path.read_bytes())
    return PASSED / digest.hexdigest()


def is_test(file: Path) -> bool:
    return file.stem.endswith("_test")


def clang_tidy(files: list[Path]) -> bool:
    flags = compile_flags()
    units = {file for file in files if file in flags}
    # A header is checked as part of a source file that includes it.
    for header in (file for file in files if file.suffix == ".h"):
        includers = [unit for unit in sorted(flags) if header in with_includes(unit)]
        if units.isdisjoint(includers):
            units.update(includers[:1])
    tool_version = subprocess.check_output(["clang", "-dumpversion"])
    verdicts = {unit: verdict_path(unit, flags[unit], tool_version) for unit in units}
    pending = sorted(unit for unit in units if not verdicts[unit].exists())
    print(f"clang-tidy: {len(pending)} to check, {len(units) - len(pending)} unchanged", flush=True)
    PASSED.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        # Parsing the libraries' headers is most of the work, and clang cannot use gcc's precompiled header.
        def precompiled(unit: Path) -> str:
            return f"{scratch}/{'test' if is_test(unit) else 'library'}.pch"

        def precompile(unit: Path) -> bool:
            gmock = ["-include", "gmock/gmock.h"] if is_test(unit) else []
            options = [*flags[unit], *gmock, "-fpch-instantiate-templates", "-o", precompiled(unit)]
            return succeeds("clang", "-c", "-x", "c++-header", PRECOMPILED, *options)

        def check(unit: Path) -> bool:
            passed = succeeds("clang-tidy", "--quiet", unit, "--", *flags[unit], "-include-pch", precompiled(unit))
            if passed:
                verdicts[unit].touch()
            return passed

        one_of_each_kind = {is_test(unit): unit for unit in pending}.values()
        return all(list(pool.map(precompile, one_of_each_kind))) and all(list(pool.map(check, pending)))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("--fix", action="store_true", help="format, and apply ruff's fixes, first")
    parser.add_argument("paths", nargs="*", type=Path, metavar="FILE", help="files or folders (default: all)")
    arguments = parser.parse_args()
    paths = [path.resolve() for path in arguments.paths] or [SOURCE_ROOT, ROOT / "tests", *TYPED]
    if missing := [str(path) for path in paths if not path.exists()]:
        parser.error(f"no such file: {', '.join(missing)}")
    files = sorted({file for path in paths for file in (path.rglob("*") if path.is_dir() else [path])})
    cpp = [file for file in files if file.suffix in (".cc", ".h")]
    python = [file for file in files if file.suffix in (".py", ".pyi")]

    results = []
    if python:
        results.append(succeeds("ruff", "format", *([] if arguments.fix else ["--diff"]), *python))
        results.append(succeeds("ruff", "check", *(["--fix"] if arguments.fix else []), *python))
    if any(file.is_relative_to(folder) for file in python for folder in TYPED):
        results.append(succeeds("mypy", *TYPED))
    if cpp:
        results.append(succeeds("clang-format", *(["-i"] if arguments.fix else ["--dry-run", "--Werror"]), *cpp))
        results.append(clang_tidy(cpp))
    print("lint passed" if all(results) else "lint FAILED")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
