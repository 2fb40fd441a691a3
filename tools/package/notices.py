"""The licences of the packages that Aglet is distributed with."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tools.package.libraries import ENVIRONMENT

# Packages of headers, which leave no file to trace them by.
COMPILED_IN = ("cli11", "cpp-httplib", "libboost-headers", "nlohmann_json", "xxhash")

INTRODUCTION = """\
Aglet includes the software below, as conda-forge builds it. Each package's recipe, with its patches and the address of
its source, is conda-forge's feedstock of that package. Only snappy is built otherwise: from the copy in the source
distribution of DuckDB, under the same licence.

The shared libraries were stripped and renamed, the paths compiled into them were rewritten, and their unique symbols
were made weak. Arrow was unlinked from the libraries of its unused parts, and its allocator has other settings. Their
code is unchanged. Each is a file of its own, which you may replace with another build.
"""


def licence_files(package: dict[str, Any]) -> list[Path]:
    unpacked = (Path(package["extracted_package_dir"]) / "info" / "licenses").rglob("*")
    installed = (ENVIRONMENT / file for file in package["files"] if file.startswith("share/licenses/"))
    if files := sorted(file for file in (*unpacked, *installed) if file.is_file()):
        return files
    raise RuntimeError(
        f"conda's package cache no longer has the licence of {package['name']}; delete {ENVIRONMENT} and try again"
    )


def notice(package: dict[str, Any]) -> str:
    heading = f"{package['name']} {package['version']} (build {package['build']}): {package['license']}"
    texts = [file.read_text(errors="replace").strip("\n") for file in licence_files(package)]
    return "\n\n".join([f"{'=' * 80}\n{heading}\n{'=' * 80}", *texts])


def notices(files: Iterable[Path], compiled_in: Iterable[str] = COMPILED_IN) -> str:
    """The notices of the packages that these files of the environment come from, and of those named."""
    copied = {str(file.relative_to(ENVIRONMENT.resolve())) for file in files}
    packages = (json.loads(record.read_text()) for record in sorted((ENVIRONMENT / "conda-meta").glob("*.json")))
    used = [package for package in packages if package["name"] in compiled_in or copied.intersection(package["files"])]
    return "\n\n".join([INTRODUCTION, *map(notice, used)]) + "\n"
