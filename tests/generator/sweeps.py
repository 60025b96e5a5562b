"""Kernels that update an array in place, several elements to a thread.

Each means what it would compute into a second buffer. Ordering its rounds removes the race, and
mostly gives another result.
"""

from collections.abc import Callable

from tests.generator.kernel import WIDE, Draft, Expect, Number, Trial, Written
from tests.generator.layout import BARRIER, Nest, Statement, under

MARGIN = 8  # elements on each side, which are read and never written
SIZES = (32, 33, 64, 100)
MOST_ROUNDS = 4
MIRROR = "count - 1 - i"

# The element that goes into element `i` of `count`, in C and in Python. `i` counts from the margin.
SOURCES: dict[str, Callable[[int, int], int]] = {
    "i + 1": lambda i, count: i + 1,
    "i - 1": lambda i, count: i - 1,
    "i + 3": lambda i, count: i + 3,
    "i - 5": lambda i, count: i - 5,
    "(i + 1) % count": lambda i, count: (i + 1) % count,
    "min(i + 1, count - 1)": lambda i, count: min(i + 1, count - 1),
    MIRROR: lambda i, count: count - 1 - i,
    "i / 2": lambda i, count: i // 2,
    "(i * 7 + 3) % count": lambda i, count: (i * 7 + 3) % count,
}


def walk(d: Draft, rounds: int, body: list[Statement]) -> list[Statement]:
    """Runs `body` for each element `i` of the thread: a run of its own, or one in each row."""
    each = d.pick(str(rounds), "rounds")
    first, step = d.pick((d.t, d.size), (d.t, d.size), (f"{d.t} * {each}", "1"))
    up, down = f"for (int r = 0; r < {each}; r++)", f"for (int r = {each} - 1; r >= 0; r--)"
    ways: list[list[Statement]] = [
        [Nest(d.pick(up, up, down), [f"int i = {first} + r * {step};", *body])],
        ["int i;", Nest(up, [f"i = r * {step} + {first};", *body])],
        [f"int i = {first};", Nest(up, [*body, f"i += {step};"])],
        [Nest(f"for (int r = 0, i = {first}; r < {each}; r++, i = i + {step})", body)],
    ]
    return d.pick(*ways)


def in_place_sweep(d: Draft) -> Written:
    T = d.begin(WIDE, dimensions=1)
    d.shapes, d.expect = [(size, 1, 1) for size in SIZES], Expect.SAFE
    rounds, source = d.pick(3, MOST_ROUNDS), d.pick(*SOURCES)
    s = d.shared_array(d.unique("line", "cells"), max(SIZES) * MOST_ROUNDS + 2 * MARGIN)
    mine, theirs = f"{s}[{MARGIN} + i]", f"{s}[{MARGIN} + {source}]"
    read, store = f"{T} other = {theirs};", f"{mine} += other;"
    updates: list[list[Statement]] = [
        under(d.pick("", "i < count"), [f"{mine} += {theirs};"]),
        [f"{mine} = {theirs} + {mine};"],
        [read, store],
    ]
    if source == MIRROR and rounds % 2 == 0:  # else a barrier of the kernel's own may leave no race
        updates.append([read, BARRIER, store])
    code: list[Statement] = [
        f"const int rounds = {rounds} + (n < 0), count = rounds * {d.size};",
        Nest(
            f"for (int k = {d.t}; k < count + {2 * MARGIN}; k += {d.size})",
            [f"{s}[k] = in[k % n];"],
        ),
        BARRIER,
        *walk(d, rounds, d.pick(*updates)),
        BARRIER,
        Nest(
            f"for (int k = {d.t}; k < count; k += {d.size})",
            [f"out[id] += {s}[{MARGIN} + k] * (1 + k / {d.size});"],
        ),
    ]

    def model(trial: Trial) -> dict[int, Number]:
        count = rounds * trial.size

        def updated(i: int) -> Number:
            return sum(trial.data[(MARGIN + k) % trial.n] for k in (i, SOURCES[source](i, count)))

        return {
            id: sum(updated(r * trial.size + id % trial.size) * (1 + r) for r in range(rounds))
            for id in range(trial.threads)
        }

    return code, d.exactly(model)


FAMILIES = {in_place_sweep: 8}
