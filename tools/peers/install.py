"""Installs peers under the cache, once, without needing root."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from tools.environment import CACHE

HOME = CACHE / "peers"
SOURCES = Path(__file__).parent


def run(*command: str | Path, **variables: str) -> None:
    """Runs a set-up command with those further environment variables, showing its output only if it fails."""
    environment = {**os.environ, **variables}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stdout}")


def installed(name: str, install: Callable[[Path], None], recipe: str = "") -> Path:
    """Returns the folder `name`, which `install` creates unless it was completed before from the same `recipe`."""
    folder = HOME / name
    stamp = folder / ".ready"
    HOME.mkdir(parents=True, exist_ok=True)
    with (HOME / f".{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != recipe:
            print(f"Installing {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            stamp.write_text(recipe)
    return folder


def conda_package(name: str, *specifications: str) -> Path:
    def install(folder: Path) -> None:
        conda = os.environ.get("AGLET_CONDA", "micromamba")
        run(conda, "create", "--yes", "--prefix", folder, "--override-channels", "-c", "conda-forge", *specifications)

    return installed(name, install)


def debian_packages(name: str, *packages: str) -> Path:
    """Returns a folder holding the files of these packages, and of those they need that this machine lacks."""

    def install(folder: Path) -> None:
        state = folder / "apt"
        for needed in ("lists/partial", "archives/partial"):
            (state / needed).mkdir(parents=True)
        private = (f"Dir::State::Lists={state}/lists", f"Dir::Cache={state}", "Debug::NoLocking=true")
        # The machine's own hooks would act on its own state.
        (state / "apt.conf").write_text("#clear APT::Update;\n#clear DPkg;\n")
        apt = ["apt-get", "--yes", f"--config-file={state}/apt.conf", *(f"--option={option}" for option in private)]
        run(*apt, "update")
        run(*apt, "install", "--download-only", "--reinstall", "--no-install-recommends", *packages)
        for archive in (state / "archives").glob("*.deb"):
            run("dpkg-deb", "--extract", archive, folder)
        shutil.rmtree(state)

    return installed(name, install, " ".join(packages))


def python_packages(name: str, *requirements: str) -> Path:
    """Returns a folder to put on PYTHONPATH."""
    recipe = f"{sys.implementation.cache_tag} {' '.join(requirements)}"
    pip = [sys.executable, "-m", "pip", "install", "--no-compile"]
    return installed(name, lambda folder: run(*pip, "--target", folder, *requirements), recipe)


def _java_trust_flags(folder: Path) -> list[str]:
    """Makes Java trust the authorities that SSL_CERT_FILE names, as the other package clients do."""
    if not (authorities := os.environ.get("SSL_CERT_FILE")):
        return []
    store = folder / "authorities.p12"
    trusted = ["-nokeys", "-jdktrust", "anyExtendedKeyUsage"]
    run("openssl", "pkcs12", "-export", *trusted, "-in", authorities, "-out", store, "-passout", "pass:public")
    return [f"-Djavax.net.ssl.trustStore={store}", "-Djavax.net.ssl.trustStorePassword=public"]


def maven_jars(name: str, coordinates: Sequence[str]) -> Path:
    """Returns a folder of exactly these group:artifact:version jars.

    Nothing is resolved transitively, so Maven never turns to the third-party repositories that POMs declare.
    """

    def install(folder: Path) -> None:
        item = "<artifactItem><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></artifactItem>"
        items = "".join(item.format(*coordinate.split(":")) for coordinate in coordinates)
        folder.mkdir()
        (folder / "pom.xml").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>peers</groupId><artifactId>jars</artifactId>"
            "<version>1</version><build><plugins><plugin><artifactId>maven-dependency-plugin</artifactId>"
            f"<configuration><artifactItems>{items}</artifactItems><outputDirectory>.</outputDirectory>"
            "</configuration></plugin></plugins></build></project>"
        )
        # Beside the toolchain's libraries, conda may find no JDK but one from 2018.
        maven = conda_package("maven", "maven=3", "openjdk=11")
        run(
            maven / "bin" / "mvn",
            "--quiet",
            "--batch-mode",
            *_java_trust_flags(folder),
            "--file",
            folder / "pom.xml",
            "dependency:copy",
            JAVA_HOME=str(maven / "lib" / "jvm"),
        )

    return installed(name, install, "\n".join(coordinates))


def listed_jars(name: str, list_name: str) -> Path:
    """`maven_jars` of the lines of a file beside this one."""
    lines = (SOURCES / list_name).read_text().splitlines()
    return maven_jars(name, [line for line in lines if not line.startswith("#")])
