"""Kernels whose threads are meant to see each other's values, so that a cache would be wrong.

Most are written correctly first, with each barrier that they need; then some are left out.
"""

import itertools
import operator
from collections.abc import Callable

from tests.generator.kernel import INT, WIDE, Draft, Expect, Fit, Inputs, Number, Trial, Written
from tests.generator.layout import BARRIER, Nest, Statement, under


def barriers(d: Draft, count: int) -> list[list[Statement]]:
    """What stands in each place that needs a barrier. Now and then none is missing."""
    missing = set(d.rng.sample(range(count), d.pick(0, 1, 1, 1, d.rng.randint(1, count))))
    if not missing:
        d.expect = Expect.CLEAN
    return [[] if place in missing else [BARRIER] for place in range(count)]


def in_function(d: Draft, array: str, code: Callable[[str], list[Statement]]) -> list[Statement]:
    """`code` on the array: in place, through a pointer, or in a function."""
    T, way = d.type.name, d.pick("direct", "direct", "pointer", "function")
    if way == "direct":
        return code(array)
    if way == "pointer":
        return [f"{T} *view = {array};", *code("view")]
    names = ["id", "n"] + ["t", "size"] * (d.t == "t")
    parameters = ", ".join(f"int {name}" for name in names)
    header = f"__device__ void work_{d.name}({T} *s, const {T} *in, {T} *out, {parameters})"
    d.outside.append(Nest(header, code("s")))
    return [f"work_{d.name}({array}, in, out, {', '.join(names)});"]


def per_tile(
    result: Callable[[list[Number]], list[Number]]
) -> Callable[[Trial], dict[int, Number]]:
    return lambda trial: {
        start + t: value for start, tile in trial.tiles() for t, value in enumerate(result(tile))
    }


def exchange(d: Draft) -> Written:
    """Each thread reads an element that another has loaded."""
    d.begin()
    t, size = d.t, d.size
    partners: dict[str, Callable[[int, int], int]] = {
        f"{t} / 2": lambda t, size: t // 2,
        f"{t} - {t} % 8": lambda t, size: t - t % 8,
        f"{t} > 0 ? {t} - 1 : 0": lambda t, size: max(t - 1, 0),
        f"{size} - 1 - {t}": lambda t, size: size - 1 - t,
        f"({t} + 1) % {size}": lambda t, size: (t + 1) % size,
    }
    partner, (wait,) = d.pick(*partners), barriers(d, 1)
    way = "full" if size in partner else d.pick("return", "two ifs", *["one if"] * (not wait))
    d.fit = Fit.EXACT if way == "full" else Fit.RAGGED

    def code(s: str) -> list[Statement]:
        load: list[Statement] = [f"{s}[{t}] = in[id];"]
        use: list[Statement] = [f"out[id] = {s}[{partner}];"]
        if way == "one if":
            return under("id < n", load + use)
        guard = "id < n" * (way == "two ifs")
        return [*under(guard, load), *wait, *under(guard, use)]

    leave = under("id >= n", ["return;"]) * (way == "return")
    body = [*leave, *in_function(d, d.shared_array(d.unique("tile", "stage")), code)]
    read = partners[partner]
    return body, d.exactly(per_tile(lambda xs: [xs[read(k, len(xs))] for k in range(len(xs))]))


def broadcast(d: Draft) -> Written:
    """One thread hands a value to all, once or in each round."""
    T = d.begin(WIDE)
    name, rounds = d.unique("pivot", "base"), d.pick(1, 3)
    waits = barriers(d, 1 if rounds == 1 else 2)
    leader, offset = d.pick(("0", 0), ("round", 0), (f"{d.size} - 1", -1))
    step: list[Statement] = [
        *under(f"{d.t} == {leader}", [f"{name} = in[id] + round;"]),
        *waits[0],
        f"sum += {name};",
    ]
    if rounds > 1:
        step = [Nest(f"for (int round = 0; round < {rounds}; round++)", step + waits[1])]
    else:
        step.insert(0, "const int round = 0;")

    def result(tile: list[Number]) -> list[Number]:
        total = sum(tile[r if leader == "round" else offset] + r for r in range(rounds))
        return [total] * len(tile)

    body = [f"__shared__ {T} {name};", f"{T} sum = 0;", *step, "out[id] = sum;"]
    return body, d.exactly(per_tile(result))


def tile_loop(d: Draft) -> Written:
    """Every block reads all the input, through a buffer that each iteration fills again."""
    T = d.begin(WIDE)
    d.fit, (filled, used) = Fit.ANY, barriers(d, 2)
    d.suits = lambda trial: 2 * trial.size < trial.n < 6 * trial.size + 40
    t, size, skips = d.t, d.size, d.chance(0.3)

    def code(s: str) -> list[Statement]:
        load = f"{s}[{t}] = start + {t} < n ? in[start + {t}] : 0;"
        use = Nest("for (int k = 1; k <= 3; k++)", [f"sum += {s}[({t} + 11 * k) % {size}];"])
        skip = under(f"start == {size}", ["continue;"]) * skips
        body = [*skip, load, *filled, use, *used]
        return [
            f"{T} sum = 0;",
            Nest(f"for (int start = 0; start < n; start += {size})", body),
            "out[id] = sum;",
        ]

    def model(trial: Trial) -> dict[int, Number]:
        size = trial.size
        tiles = [xs + [0] * size for start, xs in trial.tiles() if not (skips and start == size)]
        return {
            id: sum(tile[(id + 11 * k) % size] for tile in tiles for k in (1, 2, 3))
            for id in range(trial.threads)
        }

    return in_function(d, d.shared_array(d.unique("tile", "chunk")), code), d.exactly(model)


def called_twice(d: Draft) -> Written:
    """A function that reuses its buffer when it is called again."""
    T = d.begin(WIDE)
    name, (filled, used) = d.unique("swap", "mirror"), barriers(d, 2)
    body = [f"__shared__ {T} box_{d.name}[256];", f"box_{d.name}[t] = x;", *filled]
    body += [f"{T} got = box_{d.name}[size - 1 - t];", *used, "return got;"]
    d.outside.append(Nest(f"__device__ {T} {name}({T} x, int t, int size)", body))
    calls: list[Statement] = [
        f"{T} first = {name}(in[id], {d.t}, {d.size});",
        f"out[id] = first + {name}(2 * first, {d.t}, {d.size});",
    ]
    return calls, d.exactly(per_tile(lambda xs: [a + 2 * b for a, b in zip(xs[::-1], xs)]))


def scan(d: Draft) -> Written:
    """Prefix sums or maxima in place; each step reads what a neighbour overwrites."""
    T = d.begin(WIDE)
    t, staged = d.t, d.chance(0.3)
    spellings: dict[str, Callable[[Number, Number], Number]] = {
        "{a} += {b};": operator.add,
        "{a} = {b} + {a};": operator.add,
        "{a} = max({a}, {b});": max,
    }
    spelling = d.pick(*spellings)
    read: list[Statement] = []
    written: list[Statement] = [BARRIER] if d.chance(0.7) else []
    if staged:
        read, written = barriers(d, 2)

    def code(s: str) -> list[Statement]:
        own, other, active = f"{s}[{t}]", f"{s}[{t} - span]", f"{t} >= span"
        step = under(active, [spelling.format(a=own, b="seen" if staged else other)])
        if staged:
            step = [f"{T} seen = {active} ? {other} : 0;", *read, *step]
        loop = Nest(f"for (int span = 1; span < {d.size}; span *= 2)", step + written)
        return [f"{own} = in[id];", BARRIER, loop, f"out[id] = {own};"]

    body = in_function(d, d.shared_array(d.unique("sums", "prefix")), code)
    return body, d.exactly(
        per_tile(lambda tile: list(itertools.accumulate(tile, spellings[spelling])))
    )


def stencil(d: Draft) -> Written:
    """Steps of an update from both neighbours, in place."""
    d.begin(WIDE)
    t, steps = d.t, d.pick(1, 2)

    def code(s: str) -> list[Statement]:
        update = f"{s}[{t}] = {s}[{t} - 1] + {s}[{t} + 1];"
        step = [*under(f"{t} > 0 && {t} < {d.size} - 1", [update]), BARRIER]
        if steps > 1:
            step = [Nest(f"for (int step = 0; step < {steps}; step++)", step)]
        return [f"{s}[{t}] = in[id];", BARRIER, *step, f"out[id] = {s}[{t}];"]

    def result(tile: list[Number]) -> list[Number]:
        for _ in range(steps):
            tile = [tile[0], *(a + b for a, b in zip(tile, tile[2:])), tile[-1]]
        return tile

    return in_function(d, d.shared_array(d.unique("row", "cells")), code), d.exactly(
        per_tile(result)
    )


def tree_sum(d: Draft) -> Written:
    """A tree reduction with a barrier missing, or with a tail that counts on lockstep."""
    d.begin(WIDE, dimensions=1)
    d.shapes, t = [(64, 1, 1), (128, 1, 1), (256, 1, 1)], d.t
    tail = d.pick("", "", "unrolled", "loop")
    both: list[list[Statement]] = [[BARRIER], [BARRIER]]
    loaded, halved = both if tail else barriers(d, 2)

    def code(s: str) -> list[Statement]:
        def add(span: int | str) -> Statement:
            return f"{s}[{t}] += {s}[{t} + {span}];"

        header = f"for (int span = {d.size} / 2; span > {32 if tail else 0}; span >>= 1)"
        tails: dict[str, list[Statement]] = {
            "": [],
            "unrolled": under(f"{t} < 32", [add(span) for span in (32, 16, 8, 4, 2, 1)]),
            "loop": under(
                f"{t} < 32", [Nest("for (int gap = 32; gap > 0; gap /= 2)", [add("gap")])]
            ),
        }
        tree = Nest(header, [*under(f"{t} < span", [add("span")]), *halved])
        return [
            f"{s}[{t}] = in[id];",
            *loaded,
            tree,
            *tails[tail],
            *under(f"{t} == 0", [f"out[id] = {s}[0];"]),
        ]

    body = in_function(d, d.shared_array(d.unique("partial", "sdata")), code)
    return body, d.exactly(per_tile(lambda tile: [sum(tile)]))


def butterfly(d: Draft) -> Written:
    """A Walsh transform: each round deals the pairs out to the threads anew."""
    T = d.begin(WIDE, dimensions=1)
    d.shapes, t, (loaded, turned) = [(32, 1, 1), (64, 1, 1), (128, 1, 1)], d.t, barriers(d, 2)

    def code(s: str) -> list[Statement]:
        pair: list[Statement] = [
            f"int low = {t} % half + {t} / half * 2 * half;",
            f"{T} a = {s}[low], b = {s}[low + half];",
            f"{s}[low] = a + b;",
            f"{s}[low + half] = a - b;",
        ]
        step = [*under(f"{t} < {d.size} / 2", pair), *turned]
        loop = Nest(f"for (int half = 1; half < {d.size}; half *= 2)", step)
        return [f"{s}[{t}] = in[id];", *loaded, loop, f"out[id] = {s}[{t}];"]

    def result(xs: list[Number]) -> list[Number]:
        return [
            sum(-x if (i & k).bit_count() % 2 else x for k, x in enumerate(xs))
            for i in range(len(xs))
        ]

    body = in_function(d, d.shared_array(d.unique("wave", "terms")), code)
    return body, d.exactly(per_tile(result))


def guarded_scan(d: Draft) -> Written:
    """A loop that needs barriers stands inside the bounds check."""
    d.begin(WIDE)
    d.fit, t, s = Fit.RAGGED, d.t, d.shared_array(d.unique("sums", "prefix"))
    step = f"{s}[{t}] += {s}[{t} - span];"
    if d.chance(0.3):
        d.outside.append(f"#define STEP_{d.name}(a, k) a[{t}] += a[{t} - (k)]")
        step = f"STEP_{d.name}({s}, span);"
    loop = Nest(f"for (int span = 1; span < {d.size}; span *= 2)", under(f"{t} >= span", [step]))
    body = under("id < n", [f"{s}[{t}] = in[id];", loop, f"out[id] = {s}[{t}];"])
    after: list[Statement] = ["at[id] = 0;"] if d.chance(0.7) else []
    return [*body, *after], d.exactly(per_tile(lambda tile: list(itertools.accumulate(tile))))


def cleared_by_all(d: Draft) -> Written:
    """Every thread clears the total, adds to it and reads it, which only looks like scratch."""
    T = d.begin(WIDE)
    name, (cleared, added) = d.unique("total", "sum"), barriers(d, 2)
    d.expect = Expect.REPAIR
    adding = d.reach(name, T, lambda v: [f"{v} += x;"])
    body = [f"__shared__ {T} {name};", f"{T} x = in[id];", f"{name} = 0;", *cleared, *adding]
    return [*body, *added, f"out[id] = {name} - x;"], d.exactly(
        per_tile(lambda xs: [sum(xs) - x for x in xs])
    )


def counted_in_shared(d: Draft) -> Written:
    """Atomics in shared memory, between plain stores and plain loads."""
    d.begin([INT])
    name, (cleared, counted) = d.unique("tally", "votes"), barriers(d, 2)
    body = [f"__shared__ int {name}[4];", *under(f"{d.t} < 4", [f"{name}[{d.t}] = 0;"]), *cleared]
    body += [f"atomicAdd(&{name}[({d.t} + 1) % 4], in[id]);", *counted]
    body += under(f"{d.t} < 4", [f"out[id] = {name}[{d.t}];"])
    return body, d.exactly(per_tile(lambda tile: [sum(tile[(k - 1) % 4 :: 4]) for k in range(4)]))


def between_blocks(d: Draft) -> Written:
    """Threads need what other blocks make, and nothing within one launch can order that."""
    d.begin([INT])
    d.expect, d.inputs = Expect.SAFE, Inputs(1, 200, 1)
    wait: list[Statement] = d.pick([], [BARRIER], ["__threadfence();", BARRIER])
    d.suits = lambda trial: trial.blocks > 1 or not wait
    if d.chance(0.5):
        body = [d.pick("atomicAdd(at, in[id]);", "*at += in[id];"), *wait, "out[id] = *at;"]
        return body, d.exactly(lambda trial: dict.fromkeys(range(trial.n), sum(trial.data)))
    body = ["at[id] = in[id];", *wait, "out[id] = at[n - 1 - id];"]
    return body, d.exactly(lambda trial: dict(enumerate(reversed(trial.data))))


def race_free(d: Draft) -> Written:
    """Correct kernels that look racy."""
    T = d.begin(WIDE, dimensions=1)
    d.expect, t, size = Expect.CLEAN, d.t, d.size
    d.shapes = [(32, 1, 1), (64, 1, 1), (96, 1, 1)]
    s = d.shared_array(d.unique("pair", "board"), 512)
    alternate = [
        f"{s}[r % 2 * 256 + {t}] = x;",
        BARRIER,
        f"x = {s}[r % 2 * 256 + ({t} + 1) % {size}];",
    ]
    turn = [*under(f"{t} == r", [f"{s}[0] = (r ? {s}[0] : 0) + x;"]), BARRIER]
    choices: list[tuple[list[Statement], Callable[[list[Number]], list[Number]]]] = [
        ([Nest("for (int r = 0; r < 3; r++)", list(alternate))], lambda xs: xs[3:] + xs[:3]),
        (
            [Nest("for (int r = 0; r < 5; r++)", turn), f"x = {s}[0];"],
            lambda xs: [sum(xs[:5])] * len(xs),
        ),
        (
            [f"{s}[{t}] = x;", "__syncwarp();", f"x = {s}[{t} ^ 5];"],
            lambda xs: [xs[k ^ 5] for k in range(len(xs))],
        ),
        (
            [
                f"{s}[2 * {t}] = x;",
                f"{s}[2 * {t} + 1] = 1;",
                f"x = {s}[2 * {t}] + {s}[2 * {t} + 1];",
            ],
            lambda xs: [x + 1 for x in xs],
        ),
    ]
    code, result = d.pick(*choices)
    return [f"{T} x = in[id];", *code, "out[id] = x;"], d.exactly(per_tile(result))


FAMILIES = {
    exchange: 6,
    broadcast: 4,
    tile_loop: 5,
    called_twice: 3,
    scan: 4,
    stencil: 2,
    tree_sum: 5,
    butterfly: 2,
    guarded_scan: 3,
    cleared_by_all: 3,
    counted_in_shared: 2,
    between_blocks: 2,
    race_free: 3,
}
