"""A real terminal for tests: a shell in a private tmux server, which takes keys and shows its cells."""

import re
import shlex
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from tests.e2e.harness import UNRACE, Word, run

# Seconds after which the screen counts as stuck; far above what any step needs.
PATIENCE = 240
SHELL_PROMPT = "shell>"
RELEASE = 3  # of a mouse button, in the older encoding


@dataclass(frozen=True)
class Look:
    """How a piece of text is shown. `colour` is one of the terminal's 256, or None for its own."""

    colour: int | None = None
    bold: bool = False
    underline: bool = False
    reverse: bool = False

    def after(self, codes: str) -> "Look":
        """The look after an SGR escape sequence with these codes."""
        look = self
        for code in re.findall(r"38;5;\d+|\d+", codes) or ["0"]:
            number = int(code.rpartition(";")[2])
            if ";" in code or 30 <= number <= 37:
                look = replace(look, colour=number if ";" in code else number - 30)
            elif number in (0, 39):
                look = replace(look, colour=None) if number else Look()
            elif number in (1, 22):
                look = replace(look, bold=number == 1)
            elif number in (4, 24):
                look = replace(look, underline=number == 4)
            elif number in (7, 27):
                look = replace(look, reverse=number == 7)
        return look


Row = list[tuple[str, Look]]


class Terminal:
    def __init__(self, folder: Path, columns: int = 80, lines: int = 24) -> None:
        self.socket = folder / ".tmux"
        shell = ["env", f"PS1={SHELL_PROMPT} ", "LC_ALL=C.UTF-8", "TERM=tmux-256color"]
        shell += [f"XDG_STATE_HOME={folder / '.state'}", "NO_COLOR=", "VISUAL=", "ENV=", "sh", "-i"]
        self.tmux("new-session", "-d", "-c", folder, "-x", columns, "-y", lines, *shell)
        self.wait_for(SHELL_PROMPT)

    def close(self) -> None:
        self.tmux("kill-server")

    def tmux(self, *words: Word, stdin: str = "") -> str:
        done = run(["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *words], stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, *words: Word, env: Mapping[str, str] | None = None) -> None:
        """Has the shell run unrace with these arguments."""
        settings = [f"{name}={value}" for name, value in (env or {}).items()]
        self.type(shlex.join(["env", *settings, str(UNRACE), *map(str, words)]) + "\r")

    def press(self, *keys: str) -> None:
        """Presses keys, named as tmux names them: "j", "Space", "Escape", "C-c"."""
        self.tmux("send-keys", *keys)

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))

    def paste(self, text: str) -> None:
        self.tmux("load-buffer", "-", stdin=text)
        self.tmux("paste-buffer", "-p")

    def mouse(self, words: str, button: int = 0) -> None:
        """Presses a button over the first place where the words stand. The wheel is 64 and 65."""
        y, line = next((y, line) for y, line in enumerate(self.lines()) if words in line)
        x = line.index(words)
        if self.state("mouse_sgr_flag") == "1":
            event = f"\033[<{button};{x + 1};{y + 1}"
            self.type(f"{event}M{event}m" if button < 64 else f"{event}M")
        else:
            for code in (button, RELEASE) if button < 64 else (button,):
                self.type(f"\033[M{chr(32 + code)}{chr(33 + x)}{chr(33 + y)}")

    def resize(self, columns: int, lines: int) -> None:
        self.tmux("resize-window", "-x", columns, "-y", lines)

    def state(self, name: str) -> str:
        """One of tmux's variables, such as "alternate_on"."""
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def job(self) -> int:
        """The process that the shell is running."""
        return descendants(int(self.state("pane_pid")))[0]

    def text(self) -> str:
        return self.tmux("capture-pane", "-p")

    def lines(self) -> list[str]:
        return self.text().splitlines()

    def rows(self) -> list[Row]:
        """Each row of the screen, as pieces of text with their looks."""
        rows: list[Row] = []
        look = Look()
        for line in self.tmux("capture-pane", "-p", "-e").splitlines():
            rows.append([])
            for index, part in enumerate(re.split(r"\033\[([\d;]*)m", line)):
                if index % 2:
                    look = look.after(part)
                elif part:
                    rows[-1].append((part, look))
        return rows

    def wait_until(self, holds: Callable[[str], object], what: str) -> str:
        """Returns the screen's text as soon as `holds` is true of it."""
        deadline, pause = time.monotonic() + PATIENCE, 0.01
        while not holds(text := self.text()):
            if time.monotonic() > deadline:
                raise AssertionError(f"waited in vain for {what}:\n{text}")
            time.sleep(pause := min(pause * 1.5, 0.4))
        return text

    def wait_for(self, *words: str) -> str:
        return self.wait_until(lambda text: all(word in text for word in words), repr(words))

    def wait_gone(self, words: str) -> str:
        return self.wait_until(lambda text: words not in text, f"{words!r} to go")


def descendants(process: int) -> list[int]:
    """Its children, each followed by its own."""
    table = run(["ps", "-o", "pid=", "--ppid", process]).stdout
    return [below for child in map(int, table.split()) for below in [child, *descendants(child)]]
