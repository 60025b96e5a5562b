"""Makes the README's picture: drives the screen on the first demo, and saves its cells as an SVG.

usage: python3 -m tests.capture PICTURE.svg
"""

import html
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.e2e.harness import DEMOS
from tests.e2e.terminal import Look, Row, Terminal

COLUMNS, LINES = 112, 30
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, BASELINE, MARGIN = 9, 17, 14.95, 13, 12
BACKGROUND, FOREGROUND = "#16181d", "#dcdfe4"


def rgb(colour: int | None) -> str:
    """One of the terminal's colours beyond the first 16: a 6x6x6 cube, and then greys."""
    if colour is None:
        return FOREGROUND
    if colour >= 232:
        return "#" + f"{8 + 10 * (colour - 232):02x}" * 3
    levels = ((colour - 16) // step % 6 for step in (36, 6, 1))
    return "#" + "".join(f"{55 + 40 * level if level else 0:02x}" for level in levels)


def draw_piece(column: int, row: int, text: str, look: Look) -> Iterator[str]:
    x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
    width, ink = len(text) * CELL_WIDTH, rgb(look.colour)
    if look.reverse:
        yield f'<rect x="{x}" y="{y}" width="{width}" height="{CELL_HEIGHT}" fill="{ink}"/>'
    style = ' font-weight="bold"' * look.bold + ' text-decoration="underline"' * look.underline
    if text.strip():
        yield (
            f'<text x="{x}" y="{y + BASELINE}" textLength="{width}" xml:space="preserve" '
            f'fill="{BACKGROUND if look.reverse else ink}"{style}>{html.escape(text)}</text>'
        )


def draw(rows: list[Row]) -> Iterator[str]:
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, LINES * CELL_HEIGHT + 2 * MARGIN
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="{FONT_SIZE}">'
    )
    yield f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>'
    for number, row in enumerate(rows):
        column = 0
        for text, look in row:
            yield from draw_piece(column, number, text, look)
            column += len(text)
    yield "</svg>\n"


def main(picture: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(DEMOS / "hottest_sensor.cu", folder)
        terminal = Terminal(Path(folder), COLUMNS, LINES)
        try:
            terminal.start("hottest_sensor.cu")
            terminal.wait_for("Checked")
            terminal.type("ahottest >= reading\rV")
            print(terminal.wait_for("1 repaired", "repaired and verified"))
            picture.write_text("\n".join(draw(terminal.rows())), encoding="utf-8")
        finally:
            terminal.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
