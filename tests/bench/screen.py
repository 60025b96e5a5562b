"""How fast the screen answers, from a key going into a pseudo-terminal to its effect coming out."""

import fcntl
import os
import pty
import select
import shutil
import signal
import statistics
import struct
import tempfile
import termios
import time
from pathlib import Path

from tests.e2e.harness import CASES, UNRACE

STARTS, KEYS, PREVIEWS = 20, 200, 20
PATIENCE = 120


class Screen:
    def __init__(self, program: Path) -> None:
        self.started = time.perf_counter()
        self.process, self.port = pty.fork()
        if self.process == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 60, 200, 0, 0))
            os.chdir(program.parent)
            settings = {"TERM": "xterm-256color", "XDG_STATE_HOME": str(program.parent)}
            os.execve(UNRACE, [str(UNRACE), "--device", "cpu", program.name], os.environ | settings)

    def wait_for(self, words: bytes) -> float:
        seen = b""
        while words not in seen:
            if not select.select([self.port], [], [], PATIENCE)[0]:
                raise TimeoutError(f"{words!r} never came: {seen!r}")
            seen += os.read(self.port, 1 << 16)
        return time.perf_counter()

    def time_key(self, keys: bytes, effect: bytes) -> float:
        while select.select([self.port], [], [], 0.01)[0]:
            os.read(self.port, 1 << 16)
        pressed = time.perf_counter()
        os.write(self.port, keys)
        return self.wait_for(effect) - pressed

    def close(self) -> None:
        os.kill(self.process, signal.SIGHUP)
        os.close(self.port)
        os.waitpid(self.process, 0)


def time_start(program: Path) -> float:
    screen = Screen(program)
    shown = screen.wait_for(b"__global__")
    screen.close()
    return shown - screen.started


def time_keys(program: Path) -> list[float]:
    """Opens and closes the help, which redraws all 60 rows, while a check runs that never ends."""
    endless = program.with_name("endless.cu")
    endless.write_text(program.read_text().replace("return ok", "for (volatile int i = 1; i;); //"))
    screen = Screen(endless)
    screen.wait_for(b"__global__")
    effects = [b"Commands", b"Variables"]
    times = [screen.time_key(b"?", effects[i % 2]) for i in range(KEYS)]
    screen.close()
    return times


def time_previews(program: Path) -> list[float]:
    """From Enter on a new requirement, which clang must check, to its line in the preview."""
    screen = Screen(program)
    screen.wait_for(b"Checked")
    times = []
    for _ in range(PREVIEWS):
        screen.time_key(b"apeak > mine - 1", b"- 1")
        times.append(screen.time_key(b"\r", b"peak_cache"))
        screen.time_key(b"u", b"no repair")
    screen.close()
    return times


def report(what: str, target: int, times: list[float]) -> None:
    median, worst = statistics.median(times) * 1000, max(times) * 1000
    print(f"{what:<26} median {median:6.1f} ms   worst {worst:6.1f} ms   target {target} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(shutil.copy(CASES / "peak_reading.cu", folder))
        report("source on screen", 100, [time_start(program) for _ in range(STARTS)])
        report("a key, while a job runs", 16, time_keys(program))
        report("a new preview", 150, time_previews(program))


if __name__ == "__main__":
    main()
