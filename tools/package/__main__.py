"""Lays Aglet out as a folder that runs wherever it is moved, or as an archive of one."""

import argparse
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

from tools.environment import BUILT, ROOT
from tools.package.libraries import gather, oldest_glibc
from tools.package.notices import notices


def install(prefix: Path) -> None:
    """Writes only bin/aglet and what bears its name, so that the prefix may be one that other programs share."""
    program, libraries, documents = prefix / "bin/aglet", prefix / "lib/aglet", prefix / "share/doc/aglet"
    copied = gather(BUILT, program, libraries)
    shutil.copytree(ROOT / "packaging", prefix / "share", dirs_exist_ok=True)
    shutil.rmtree(documents, ignore_errors=True)
    for folder in ("docs", "examples"):
        shutil.copytree(ROOT / folder, documents / folder)
    for page in ("README.md", "CHANGELOG.md"):
        shutil.copy(ROOT / page, documents)
    (documents / "THIRD-PARTY-NOTICES.txt").write_text(notices(copied))
    print("It needs glibc {}.{} or later.".format(*oldest_glibc([program, *libraries.rglob("*.so*")])))


def package() -> Path:
    version = subprocess.check_output([BUILT, "--version"], text=True).split()[1]
    name = f"aglet-{version}-linux-{platform.machine()}"
    path = ROOT / "build" / f"{name}.tar.gz"
    with tempfile.TemporaryDirectory() as scratch:
        install(Path(scratch) / name)
        subprocess.run(["tar", "--owner=0", "--group=0", "-czf", path, "-C", scratch, name], check=True)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("install").add_argument("prefix", type=Path, metavar="PREFIX")
    commands.add_parser("package")
    arguments = parser.parse_args()
    try:
        if arguments.command == "install":
            install(arguments.prefix.absolute())
            print(f"Installed {arguments.prefix / 'bin/aglet'}")
        else:
            print(f"Made {package()}")
    except (OSError, RuntimeError) as error:
        parser.exit(1, f"dev: {error}\n")


if __name__ == "__main__":
    main()
