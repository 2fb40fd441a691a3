"""Copies a program or a Python module with all that it loads, so that it needs only the system's glibc."""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.elf import UNIQUE, weaken_symbols

ENVIRONMENT = Path(sys.prefix)
GLIBC = re.compile(r"(ld-linux[-\w]*|lib(c|m|dl|rt|pthread|resolv|util))\.so\.\d+")

# What Aglet opens by path (see src/base/library_folder.h): its place among the libraries, and in the environment.
PLUGINS = {
    "libduckdb.so": "lib/libduckdb.so",
    "plugin/caching_sha2_password.so": "lib/mariadb/plugin/caching_sha2_password.so",
    "plugin/sha256_password.so": "lib/mariadb/plugin/sha256_password.so",
    "sasl2/libgssapiv2.so": "lib/sasl2/libgssapiv2.so",
}

# Paths in the environment that a library has compiled in, and the system's that take their place.
SYSTEM_PATHS = {
    # OpenSSL reads both. Red Hat's family has the file, and the other distributions have the folder.
    "libcrypto": {"ssl/cert.pem": "/etc/pki/tls/cert.pem", "ssl/certs": "/etc/ssl/certs"},
    "libcurl": {"ssl/cacert.pem": "/etc/ssl/certs/ca-certificates.crt"},
    "libtinfo": {"share/terminfo": "/etc/terminfo:/lib/terminfo:/usr/share/terminfo"},
}


def own_name(name: str) -> str:
    """A name that no library of pyarrow's, DuckDB's or the system's has, so the loader cannot confuse the two."""
    return f"libaglet_{name.removeprefix('lib')}"


def linked_libraries(file: Path) -> dict[str, Path]:
    """All but glibc that is loaded with `file`, by the name under which it is asked for."""
    listing = subprocess.check_output(["ldd", file], env={"PATH": os.defpath}, text=True)
    found = re.findall(r"^\t(\S+) => (.+?)(?: \(0x\w+\))?$", listing, re.MULTILINE)
    libraries = {name: Path(path).resolve() for name, path in found if not GLIBC.fullmatch(Path(name).name)}
    for name, path in libraries.items():
        if not path.is_relative_to(ENVIRONMENT.resolve()):
            raise RuntimeError(f"{file} needs {name}, which is not in {ENVIRONMENT}")
    return libraries


def without_environment(image: bytes, library: str) -> bytes:
    """Rewrites compiled-in paths. Those of no use go under /dev/null, where nobody can plant a plugin or a setting."""
    prefix = os.fsencode(ENVIRONMENT)
    if library == "libtinfo":  # conda keeps xterm's description in 78/, and systems in x/
        image = image.replace(b"./%02x/%s", b"././%c/%s")
    for old, new in SYSTEM_PATHS.get(library, {}).items():
        # Conda builds under a long prefix, and pads with zeros what it saves at installation.
        padded = (prefix + f"/{old}\0".encode()).ljust(len(new) + 1, b"\0")
        if padded not in image:
            raise RuntimeError(f"{library} no longer has the path {old} compiled in")
        image = image.replace(padded, new.encode().ljust(len(padded), b"\0"))
    nowhere = b"/dev/null".ljust(len(prefix), b"/")
    if len(nowhere) > len(prefix):
        raise RuntimeError(f"the path {ENVIRONMENT} is too short to be overwritten; set AGLET_CACHE to a longer one")
    return image.replace(prefix, nowhere)


def relocate(source: Path, target: Path, folder: Path, names: list[str], soname: str | None) -> None:
    """Writes a copy of `source` that finds the libraries `names` in `folder`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)  # a running process keeps the old file
    subprocess.run(["strip", "--strip-unneeded", "-o", target, source], check=True)
    renamed = [word for name in names for word in ("--replace-needed", name, own_name(name))]
    subprocess.run(["patchelf", *renamed, *(["--set-soname", soname] if soname else []), target], check=True)
    # Unlike RUNPATH, RPATH comes before LD_LIBRARY_PATH.
    beside = f"$ORIGIN/{os.path.relpath(folder, target.parent)}"
    subprocess.run(["patchelf", "--force-rpath", "--set-rpath", beside, target], check=True)
    image = bytearray(without_environment(target.read_bytes(), source.name.split(".")[0]))
    # The loader keeps one unique symbol of a name for the whole process, even across unrelated libraries.
    weaken_symbols(image, lambda _, binding: binding == UNIQUE)
    target.write_bytes(image)
    target.chmod(0o755)


def gather(binary: Path, target: Path, folder: Path) -> list[Path]:
    """Copies `binary` to `target`, and makes `folder` anew with what it loads. The two must then move together.

    Returns the environment's files that were copied, for their notices.
    """
    plugins = {place: (ENVIRONMENT / path).resolve() for place, path in PLUGINS.items()}
    linked = {name: path for file in (binary, *plugins.values()) for name, path in linked_libraries(file).items()}
    copies: list[tuple[Path, Path, str | None]] = [(binary, target, None)]
    copies += [(path, folder / place, own_name(Path(place).name)) for place, path in plugins.items()]
    copies += [(path, folder / own_name(name), own_name(name)) for name, path in linked.items()]
    if folder.exists():
        shutil.rmtree(folder)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda copy: relocate(copy[0], copy[1], folder, list(linked), copy[2]), copies))
    return [*plugins.values(), *linked.values()]


def oldest_glibc(files: list[Path]) -> tuple[int, int]:
    """The first release that has every symbol that these programs and libraries ask for."""
    needs = subprocess.check_output(["readelf", "--version-info", *files], text=True)
    return max((2, int(minor)) for minor in re.findall(r"Name: GLIBC_2\.(\d+)", needs))
