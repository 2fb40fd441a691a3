"""Makes a wheel of the Python package and the program, with all that they load. Prints its path."""

import argparse
import base64
import hashlib
import platform
import shutil
import subprocess
import tempfile
import tomllib
import zipfile
from pathlib import Path

from tools.environment import BUILT, ROOT
from tools.package.libraries import gather, linked_libraries, oldest_glibc, relocate
from tools.package.notices import COMPILED_IN, notices
from tools.peers.install import conda_package

PACKAGE = ROOT / "python" / "aglet"
# The minor versions of Python 3 that have a module each. The last one's serves all later versions too.
MINORS = (10, 11, 12)


def build_module(minor: int) -> Path:
    if minor == MINORS[-1]:
        target, module = "python_module", PACKAGE / "_native.abi3.so"
    else:
        conda_package(f"python-3.{minor}", f"python=3.{minor}")
        target = f"python_module_3.{minor}"
        module = ROOT / "build" / f"_native.cpython-3{minor}-{platform.machine()}-linux-gnu.so"
    subprocess.run([ROOT / "dev", "build", target], check=True)
    return module


def metadata(version: str) -> str:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {project['name']}",
        f"Version: {version}",
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
        "Description-Content-Type: text/markdown",
    ]
    for extra, requirements in project["optional-dependencies"].items():
        lines += [f"Provides-Extra: {extra}", *(f'Requires-Dist: {each}; extra == "{extra}"' for each in requirements)]
    return "\n".join([*lines, "", (ROOT / "docs" / "python.md").read_text()])


def lay_out(folder: Path, name: str, minors: list[int]) -> str:
    """Writes all the wheel's files but RECORD, and returns its tag."""
    package, libraries = folder / "aglet", folder / "aglet" / "_libraries"
    modules = [build_module(minor) for minor in minors]
    shutil.copytree(PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__", "*.so"))
    copied = gather(BUILT, package / "_program", libraries)
    for module in modules:
        relocate(module, package / module.name, libraries, list(linked_libraries(module)), soname=None)

    # Unlike an entry point, a script can start the program without loading the package.
    command = folder / f"{name}.data" / "scripts" / "aglet"
    command.parent.mkdir(parents=True)
    command.write_text("#!python\n" + (PACKAGE / "__main__.py").read_text())
    command.chmod(0o755)

    major, minor = oldest_glibc([package / "_program", *package.rglob("*.so*")])
    interface = "abi3" if MINORS[-1] in minors else f"cp3{minors[0]}"
    tag = f"cp3{minors[0]}-{interface}-manylinux_{major}_{minor}_{platform.machine()}"
    (about := folder / f"{name}.dist-info").mkdir()
    (about / "METADATA").write_text(metadata(name.removeprefix("aglet-")))
    (about / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: aglet\nRoot-Is-Purelib: false\nTag: {tag}\n")
    (about / "THIRD-PARTY-NOTICES.txt").write_text(notices(copied, (*COMPILED_IN, "nanobind")))
    return tag


def pack(folder: Path, name: str, path: Path, compression_level: int) -> None:
    record = []
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=compression_level) as wheel:
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            content = file.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
            record.append(f"{file.relative_to(folder)},sha256={digest},{len(content)}\n")
            wheel.write(file, file.relative_to(folder))
        wheel.writestr(f"{name}.dist-info/RECORD", "".join([*record, f"{name}.dist-info/RECORD,,\n"]))


def minor_of(version: str) -> int:
    major, minor = map(int, version.split("."))
    if major != 3 or minor < MINORS[0]:
        raise argparse.ArgumentTypeError(f"Aglet needs Python 3.{MINORS[0]} or later")
    return min(minor, MINORS[-1])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev wheel", description=__doc__)
    parser.add_argument(
        "--python", type=minor_of, metavar="3.N", help="only for this version, and compressed less: quicker to make"
    )
    parser.add_argument("--folder", type=Path, default=ROOT / "dist", help="where to leave it (default: dist)")
    arguments = parser.parse_args()
    name = "-".join(subprocess.check_output([BUILT, "--version"], text=True).split())
    try:
        with tempfile.TemporaryDirectory() as scratch:
            tag = lay_out(Path(scratch), name, [arguments.python] if arguments.python else list(MINORS))
            arguments.folder.mkdir(parents=True, exist_ok=True)
            path = arguments.folder / f"{name}-{tag}.whl"
            pack(Path(scratch), name, path, compression_level=1 if arguments.python else 6)
    except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
        parser.exit(1, f"dev: {error}\n")
    print(path)


if __name__ == "__main__":
    main()
