"""Builds a program once, to run it on the simulator many times without unrace."""

import re
import shutil
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tests.e2e.harness import ROOT, UNRACE

LIBRARY = UNRACE.with_name("libunrace-sim.so")


def build(source: Path, program: Path, *flags: str, architecture: int | str = 80) -> None:
    table = (ROOT / "engine" / "run" / "build" / "flavour.c").read_text()
    own = re.findall(r'"(-[^"]+)"', table.split("[FLAVOUR_SIMULATOR]")[1].split("}")[0])
    toolkit = Path(shutil.which("nvcc") or "nvcc").resolve().parents[1]
    own += [f"-Xlinker=-rpath={toolkit / folder}" for folder in ("lib", "lib64")]
    own += [f"-L{toolkit / folder / 'stubs'}" for folder in ("lib", "lib64")]
    own.append(f"-gencode=arch=compute_{architecture},code=compute_{architecture}")
    subprocess.run(["nvcc", *own, *flags, "-o", program, source], check=True)


def read_records(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each record's kind, as "END", and its serialised data."""
    protocol = (ROOT / "engine" / "sim" / "protocol.h").read_text()
    kinds = re.findall(r"^    RECORD_(\w+),", protocol, re.MULTILINE)
    records, position = path.read_bytes(), 0
    while position < len(records):
        _, kind, size = struct.unpack_from("<IIQ", records, position)
        yield kinds[kind], records[position + 16 : position + 16 + size]
        position += 16 + size + -size % 8
