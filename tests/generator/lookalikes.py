"""Kernels on which the obvious repair passes the launch that unrace sees, or passes unnoticed."""

import math
from collections.abc import Callable

from tests.generator.kernel import INT, WIDE, Draft, Expect, Fit, Inputs, Number, Trial, Written
from tests.generator.layout import BARRIER, Nest, Statement, under
from tests.generator.orders import per_tile

Result = Callable[[list[int]], Number]


def in_block(
    d: Draft, declared: str, start: Number, code: list[Statement], result: Result
) -> Written:
    """A kernel in which `code` works on the shared variable `v`, and every thread then reads it."""
    body = [f"__shared__ {declared} v;", *under(f"{d.t} == 0", [f"v = {start};"]), BARRIER]
    body += ["int x = in[id];", *code, BARRIER, "out[id] = v;"]
    return body, d.exactly(per_tile(lambda xs: [result([int(x) for x in xs])] * len(xs)))


def converted_update(d: Draft) -> Written:
    """The operand's type is not the variable's, and each update converts its result."""
    d.begin([INT])
    d.inputs, d.expect = Inputs(1, 200, 1), Expect.SAFE
    choices: list[tuple[str, int, str, Result]] = [
        ("int", -99999, "v += x * 0.5f;", lambda xs: -99999 + sum((x + 1) // 2 for x in xs)),
        ("int", 99999, "v -= x * 0.5;", lambda xs: 99999 - sum((x + 1) // 2 for x in xs)),
        ("int", 99999, "v = v + -0.25 * x;", lambda xs: 99999 - sum((x + 3) // 4 for x in xs)),
        ("bool", 0, "v += x > 100;", lambda xs: any(x > 100 for x in xs)),
        ("bool", 0, "v ^= x & 1;", lambda xs: sum(xs) % 2),
        ("bool", 1, "v = v && x != 77;", lambda xs: 77 not in xs),
        ("int", 0, "v = v || x == 77;", lambda xs: 77 in xs),
        ("unsigned char", 3, "v += x * 7;", lambda xs: (3 + 7 * sum(xs)) % 256),
        ("int", 3, "v = (unsigned char)(v + x);", lambda xs: (3 + sum(xs)) % 256),
        ("int", -1, "if (v > (unsigned)x) v = x;", min),
        (
            "int",
            0,
            "v = max((unsigned)v, (unsigned)(x - 9));",
            lambda xs: max(x - 9 & 2**32 - 1 for x in xs),
        ),
        ("unsigned", 50, "if ((int)v > x - 300) v = x - 300;", lambda xs: min(xs) - 300),
        ("float", -999, "v = fmaxf(v, -x);", lambda xs: -min(xs)),
        ("float", 1, "v = fmaf(x, 2, v);", lambda xs: 1 + 2 * sum(xs)),
        ("int", 0, "if (x > v) v = x - 0.5f;", lambda xs: max(xs) - 1),
    ]
    declared, start, code, result = d.pick(*choices)
    return in_block(d, declared, start, [code], result)


def guarded_update(d: Draft) -> Written:
    """The update's test or operand reads the variable, and yet the order does not matter."""
    d.begin([INT])
    d.inputs, d.expect = Inputs(1, 200, 1), Expect.SAFE
    gcd = "int a = v, b = 6 * x; while (b) { int r = a % b; a = b; b = r; } v = a;"
    choices: list[tuple[int, str, Result]] = [
        (0, "if (v < 20) v += 3;", lambda xs: min(3 * len(xs), 21)),
        (40, "if (v) v--;", lambda xs: max(40 - len(xs), 0)),
        (0, "v = v < 30 ? v + 1 : v;", lambda xs: min(len(xs), 30)),
        (0, "v = (v + x) & 255;", lambda xs: sum(xs) & 255),
        (0, "if (!(v & 1 << x % 20)) v += 1 << x % 20;", lambda xs: sum({1 << x % 20 for x in xs})),
        (1, "v = (v + v) % 1009;", lambda xs: pow(2, len(xs), 1009)),
        (0, "if (x > v / 2) v = 2 * x;", lambda xs: 2 * max(xs)),
        (0, "if (x * 3 > v) v = x * 3;", lambda xs: 3 * max(xs)),
        (0, "if (x > v && x < 150) v = x;", lambda xs: max(x * (x < 150) for x in xs)),
        (0, "if (!v || x < v) v = x;", min),
        (-1, "if (v == -1 || x < v) v = x;", min),
        (
            999,
            "if (abs(4 * x - 301) < abs(4 * v - 301)) v = x;",
            lambda xs: min(xs, key=lambda x: abs(4 * x - 301)),
        ),
        (0, "if (x <= v) x = 0; else v = x;", max),
        (0, "v = max(v, max(x, 120));", lambda xs: max(*xs, 120)),
        (0, "v = min(max(v, x), 150);", lambda xs: min(max(xs), 150)),
        (0, gcd, lambda xs: 6 * math.gcd(*xs)),
        (0, "v += x; v -= 1; v++;", sum),
        (0, "int *p = x % 2 ? &v : &x; *p += x;", lambda xs: sum(x for x in xs if x % 2)),
        (0, "int own = 0; (x % 2 ? v : own) += x;", lambda xs: sum(x for x in xs if x % 2)),
        (0, "v += x++; v += x--;", lambda xs: 2 * sum(xs) + len(xs)),
        (0, "v = max(v, ++x); v = max(v, x++);", lambda xs: max(xs) + 1),
    ]
    start, code, result = d.pick(*choices)
    return in_block(d, "int", start, [code], result)


def both_extremes(d: Draft) -> Written:
    """Both bounds start from one of the values, so the `else` skips no update that matters."""
    T = d.begin(WIDE)
    d.expect = Expect.SAFE
    widen = d.pick(
        "if (x < low) low = x; else if (x > high) high = x;",
        "if (x < low) low = x; if (x > high) high = x;",
        "low = min(low, x), high = max(high, x);",
    )
    start = [
        f"__shared__ {T} low, high;",
        f"{T} x = in[id];",
        *under(f"{d.t} == 0", ["low = high = x;"]),
    ]
    return [*start, BARRIER, widen, BARRIER, "out[id] = high - low;"], d.exactly(
        per_tile(lambda xs: [max(xs) - min(xs)] * len(xs))
    )


def seldom_divergent(d: Draft) -> Written:
    """An exchange or a sum stands under a test that every thread passes, but only at first."""
    T = d.begin(WIDE)
    d.fit, d.expect, t = Fit.RAGGED, Expect.SAFE, d.t
    d.outside.append(Nest(f"__device__ bool inside_{d.name}(int i, int n)", ["return i < n;"]))
    d.outside.append(Nest(f"__device__ void clip_{d.name}(int &k, bool off)", ["if (off) k = 0;"]))
    before, header = d.pick(
        ("", f"if (inside_{d.name}(id, n))"),
        ("int k = 1; if (id >= n) k = 0;", "if (k)"),
        (f"int k = 1; clip_{d.name}(k, id >= n);", "if (k)"),
        ("int k = 1; int *p = &k; *p = id < n;", "if (k)"),
        ("int k = 1; auto drop = [&] { k = 0; }; if (id >= n) drop();", "if (k)"),
        ("int k[2] = {1, 1}; k[id >= n] = 0;", "if (k[1])"),
        ("int k = 0; for (int i = id; i < n && !k; i++) k++;", "if (k)"),
        ("int k = 1; switch (id / n) { case 0: break; default: k = 0; }", "if (k)"),
        ("int k = 1; (void)(id < n || k--);", "if (k)"),
        ("struct { int on = 1; } k; k.on = id < n;", "if (k.on)"),
        ('int k = 1; asm("mov.s32 %0, %1;" : "=r"(k) : "r"((int)(id < n)));', "if (k)"),
        ("int k = 0; if (id >= n) goto known; k = 1; known:;", "if (k)"),
        ("", f"for (int i = id; i < n; i += gridDim.x * {d.size})"),
        ("", "for (int k = 0; k < 1 && id < n; k++)"),
    )
    d.opens = lambda trial: trial.n == trial.threads and trial.size >= 32
    d.follows = lambda first, later: later.n < later.threads
    if d.chance(0.5):
        s = d.shared_array(d.unique("tile", "stage"))
        swap: list[Statement] = [f"{s}[{t}] = in[id];", f"out[id] = {s}[{t} / 2];"]
        return [before, Nest(header, swap), "at[id] = 0;"], d.exactly(
            per_tile(lambda xs: [xs[k // 2] for k in range(len(xs))])
        )
    start = [f"__shared__ {T} v;", *under(f"{t} == 0", ["v = 0;"]), BARRIER, before]
    end = [BARRIER, *under("id < n", ["out[id] = v;"])]
    return [*start, Nest(header, ["v += in[id];"]), *end], d.exactly(
        per_tile(lambda xs: [sum(xs)] * len(xs))
    )


def seldom_wide(d: Draft) -> Written:
    """An exchange stays within a warp, or a sum within a block, but only at first."""
    d.begin(WIDE, dimensions=1)
    d.shapes, t, size = [(32, 1, 1), (64, 1, 1), (128, 1, 1)], d.t, d.size
    d.opens = lambda trial: (trial.blocks, trial.size) == (1, 32)
    d.follows = lambda first, later: later.size > 32
    if d.chance(0.3):
        adding = d.reach("out[0]", d.type.name, lambda v: [f"{v} += x;"])
        return [f"{d.type.name} x = in[id];", *adding], d.exactly(
            lambda trial: {0: sum(trial.data)}
        )
    partners: dict[str, Callable[[int, int], int]] = {
        f"{t} ^ ({size} / 2)": lambda t, size: t ^ size // 2,
        f"({t} + 1) & ({size} - 1)": lambda t, size: t + 1 & size - 1,
        f"31 - {t} % 32": lambda t, size: 31 - t % 32,
        f"{t} / 32 * 31 % {size}": lambda t, size: t // 32 * 31 % size,
        f"({t} & ~31) + ({t} & 31) / 2 + ({t} < {size} - 32) * 20": (
            lambda t, size: (t & ~31) + (t & 31) // 2 + (t < size - 32) * 20
        ),
    }
    s, partner = d.shared_array(d.unique("tile", "lanes")), d.pick(*partners)
    read = partners[partner]
    return [f"{s}[{t}] = in[id];", f"out[id] = {s}[{partner}];"], d.exactly(
        per_tile(lambda xs: [xs[read(k, len(xs))] for k in range(len(xs))])
    )


def seldom_kept(d: Draft) -> Written:
    """A variable is scratch on the first launch's path, and is handed on along another."""
    T = d.begin(WIDE)
    d.expect, t = Expect.SAFE, d.t
    d.opens = lambda trial: trial.blocks == 1 and trial.size >= 32
    use: list[Statement] = ["v = x;", "x = v + v;", BARRIER]
    handing = [*under(f"{t} == 1", ["v = x;"]), BARRIER]
    later = d.pick(
        under("blockIdx.x > 0", [*handing, "x += v;"]),
        [*handing, "x += blockIdx.x > 0 ? v : 0;"],
    )

    def model(trial: Trial) -> dict[int, Number]:
        tiles = trial.tiles()
        return {at + k: 2 * x + 2 * xs[1] * (at > 0) for at, xs in tiles for k, x in enumerate(xs)}

    start: list[Statement] = [f"__shared__ {T} v;", f"{T} x = in[id];"]
    return [*start, *use, *later, "out[id] = x;"], d.exactly(model)


FAMILIES = {
    converted_update: 5,
    guarded_update: 6,
    both_extremes: 1,
    seldom_divergent: 6,
    seldom_wide: 3,
    seldom_kept: 1,
}
