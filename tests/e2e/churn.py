"""Random operations on the files around the current folder, each printed with its result.

The same seed must print the same on a layer as on a real copy of the files.
"""

import errno
import mmap
import os
import random
import stat
import sys
from collections.abc import Callable

NAMES = ["a", "b", "dir", "out", "link", ".hidden", "..", "."]


def describe(path: str) -> object:
    about = os.lstat(path)
    if stat.S_ISLNK(about.st_mode):
        return os.readlink(path)
    if stat.S_ISDIR(about.st_mode):
        with os.scandir(path) as entries:
            return sorted((e.name, e.is_symlink(), describe(e.path)) for e in entries)
    with open(path, "rb") as file:
        return stat.S_IMODE(about.st_mode), file.read()


def write(path: str, flags: int, text: bytes) -> int:
    with open(os.open(path, flags, 0o644), "wb", buffering=0) as file:
        return file.write(text)


def scribble(path: str) -> None:
    with open(path, "r+b") as file:
        if file.read(1):
            with mmap.mmap(file.fileno(), 1) as mapped:
                mapped[0] = ord("!")


def with_descriptor(path: str, action: Callable[[int], object]) -> object:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return action(descriptor)
    finally:
        os.close(descriptor)


def of_file(path: str, action: Callable[[], object]) -> object:
    """A folder from below keeps its attributes."""
    return action() if os.path.isfile(path) else None


def visit(path: str, top: str) -> object:
    home = os.getcwd()
    os.chdir(path)
    try:
        return os.path.relpath(os.getcwd(), top), sorted(os.listdir())
    finally:
        os.chdir(home)


def main(seed: int, count: int) -> None:
    dice = random.Random(seed)
    top = os.path.dirname(os.getcwd())

    def path() -> str:
        """It stays below `top`, and never ends at the current folder or above."""
        while True:
            parts = dice.choices(NAMES, k=dice.choice([1, 1, 2, 2, 3]))
            chosen = dice.choice(["", "", f"{top}/here/", "../disk/"]) + "/".join(parts)
            steps = ("/".join(chosen.split("/")[: n + 1]) for n in range(chosen.count("/") + 1))
            beyond = [
                os.path.realpath(step)
                for step in steps
                if len(step) > len(top) or step[:1] not in "/"
            ]
            if all(f"{real}/".startswith(f"{top}/") for real in beyond) and parts[-1][-1] != ".":
                return chosen

    for step in range(count):
        first, second, text = path(), path(), b"%d" % step
        mode = dice.choice([0o600, 0o640, 0o755])
        actions: dict[str, Callable[[], object]] = {
            "replace": lambda: write(first, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, text),
            "append": lambda: write(first, os.O_WRONLY | os.O_APPEND, text),
            "create": lambda: write(first, os.O_WRONLY | os.O_CREAT | os.O_EXCL, text),
            "map": lambda: scribble(first),
            "truncate": lambda: os.truncate(first, step % 3),
            "chmod": lambda: of_file(first, lambda: os.chmod(first, mode)),
            "fchmod": lambda: of_file(
                first, lambda: with_descriptor(first, lambda d: os.fchmod(d, mode))
            ),
            "futimens": lambda: of_file(
                first,
                lambda: (
                    with_descriptor(first, lambda d: os.utime(d, (step, step))),
                    os.stat(first).st_mtime,
                ),
            ),
            "reopen": lambda: with_descriptor(
                first, lambda d: write(f"/dev/fd/{d}", os.O_WRONLY, text)
            ),
            "at": lambda: with_descriptor(first, lambda d: os.unlink("a", dir_fd=d)),
            "mkdir": lambda: os.mkdir(first),
            "rmdir": lambda: os.rmdir(first),
            "unlink": lambda: os.unlink(first),
            "rename": lambda: os.rename(first, second),
            "link": lambda: os.link(first, second, follow_symlinks=False),
            "symlink": lambda: os.symlink(NAMES[step % 4], first),
            "visit": lambda: visit(first, top),
            "describe": lambda: describe(first),
        }
        name = dice.choice(list(actions))
        try:
            result = actions[name]()
        except OSError as error:
            # Where several things are wrong with two paths, either may be named.
            result = "fails" if name in ("rename", "link") else errno.errorcode[error.errno or 0]
        print(name, f"{first} {second}".replace(top, ""), result)
    print(describe(top))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
