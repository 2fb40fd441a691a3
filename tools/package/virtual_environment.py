"""The package as a user has it, for tests and benchmarks."""

import sys
from pathlib import Path

from tools.peers.install import python_packages, run

NEIGHBOURS = ("pyarrow==25.*", "pandas>=2.2", "polars>=1", "duckdb>=1.5", "pytest==9.*")


def make_environment(folder: Path, package: str | Path, python: str | None = None) -> Path:
    """Makes a virtual environment with `package` and PyPI's data-frame libraries. Returns its folder of programs."""
    run(python or sys.executable, "-m", "venv", "--without-pip", folder)
    install = [sys.executable, "-m", "pip", "--python", str(folder / "bin" / "python"), "install"]
    run(*install, package, *(NEIGHBOURS if python else ()))
    if not python:
        (site_packages,) = folder.glob("lib/*/site-packages")
        (site_packages / "neighbours.pth").write_text(f"{python_packages('data-frames', *NEIGHBOURS)}\n")
    return folder / "bin"
