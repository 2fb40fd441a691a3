"""Gives the environment's Arrow two settings that are otherwise chosen when it is built. Its code stays as it is."""

import re
import subprocess
import sys
from pathlib import Path

from tools.elf import weaken_symbols

# For cloud file systems, ORC and tracing. Aglet uses none of them, and loading them would double the time of its start.
UNUSED_LIBRARIES = re.compile("lib(azure|google_cloud|aws|orc|opentelemetry|protobuf|absl)")

TEXTS = {
    # The one way in which Arrow would call those libraries unasked. No variable's name can hold an equals sign.
    b"ARROW_TRACING_BACKEND": b"ARROW=TRACING=BACKEND",
    # jemalloc reads these before `main` begins. With one arena, a thread reuses what another has freed, which keeps the
    # peak down. Huge pages spare a load the faults that would take up to half of its time.
    b"oversize_threshold:0,dirty_decay_ms:1000,muzzy_decay_ms:1000,background_thread:true": (
        b"oversize_threshold:0,dirty_decay_ms:999,narenas:1,thp:always,background_thread:true"
    ),
}


def adapt(library: Path) -> None:
    needed = subprocess.check_output(["patchelf", "--print-needed", library], text=True).split()
    removals = [word for name in needed if UNUSED_LIBRARIES.match(name) for word in ("--remove-needed", name)]
    copy = library.with_suffix(".adapted")  # The library is a hard link into conda's cache.
    subprocess.run(["patchelf", *removals, "--output", copy, library], check=True)
    missing = set(re.findall(r"undefined symbol: (\w+)", subprocess.check_output(["ldd", "-r", copy], text=True)))
    image = bytearray(copy.read_bytes())
    weaken_symbols(image, lambda name, _: name in missing)
    for old, new in TEXTS.items():
        assert len(new) == len(old)
        if old not in image and new not in image:
            print(f"This build of Arrow lacks the setting {old.decode()}, which stays as it is.", file=sys.stderr)
        image = image.replace(old, new)
    copy.write_bytes(image)
    subprocess.run([sys.executable, "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1])", copy], check=True)
    copy.replace(library)


if __name__ == "__main__":
    adapt((Path(sys.prefix) / "lib/libarrow.so").resolve())
