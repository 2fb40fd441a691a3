"""What pip calls to build Aglet from source (PEP 517). It runs in pip's Python, and `./dev wheel` does the work."""

import os
import subprocess
import sys
from pathlib import Path

from tools.environment import ROOT


class UnsupportedOperation(Exception):
    """The name is PEP 517's."""


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    # pip's isolation would hide the packages of ./dev's own Python.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [str(ROOT / "dev"), "wheel", "--python", version, "--folder", wheel_directory]
    return Path(subprocess.check_output(command, env=environment, text=True).splitlines()[-1]).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("Aglet is built from a checkout or a git URL")
