"""Kernels with several races, or with one race in surroundings that make the edit hard."""

from collections.abc import Callable

from tests.generator.kernel import INT, WIDE, Draft, Expect, Fit, Inputs, Number, Trial, Written
from tests.generator.layout import BARRIER, Nest, Statement, under
from tests.generator.orders import barriers, per_tile


def statistics(d: Draft) -> Written:
    """Independent updates in one region, under one branch or in a member function."""
    T = d.begin(WIDE)
    name, bar = d.unique("stats", "summary"), (d.inputs.low + 60) * d.type.step
    lowest = d.type.literal((d.inputs.low - 1) * d.type.step)
    way = d.pick("variables", "fields", "method")
    fields: list[Statement] = [f"{T} sum_{d.name}, top_{d.name};", f"int count_{d.name};"]
    owner = "" if way == "variables" else f"{name}."
    total, top, count = (f"{owner}{field}_{d.name}" for field in ("sum", "top", "count"))

    def adding(owner: str) -> list[Statement]:
        most = under(f"x > {owner}top_{d.name}", [f"{owner}top_{d.name} = x;"])
        return [f"{owner}sum_{d.name} += x;", *most, f"{owner}count_{d.name}++;"]

    if way == "variables":
        d.opening += [f"__shared__ {field}" for field in fields]
    else:
        methods = [Nest(f"__device__ void add({T} x)", adding(""))] * (way == "method")
        d.outside.append(Nest(f"struct Of_{name}", [*fields, *methods], ";"))
        d.opening.append(f"__shared__ Of_{name} {name};")
    work: list[Statement] = [f"{name}.add(x);"] if way == "method" else adding(owner)

    def result(tile: list[Number]) -> list[Number]:
        kept = [x for x in tile if x > bar]
        return [sum(kept), max(kept, default=(d.inputs.low - 1) * d.type.step), len(kept)]

    publish = [f"out[id + {k}] = {value};" for k, value in enumerate((total, top, count))]
    return [
        *under(f"{d.t} == 0", [f"{total} = 0;", f"{top} = {lowest};", f"{count} = 0;"]),
        BARRIER,
        f"{T} x = in[id];",
        *under(f"x > {d.type.literal(bar)}", work),
        BARRIER,
        *under(f"{d.t} == 0", list(publish)),
    ], d.exactly(per_tile(result))


def two_passes(d: Draft) -> Written:
    """A maximum, then a sum that needs it; barriers may be missing as well."""
    T = d.begin(WIDE)
    top, total = d.unique("top", "peak"), d.unique("spread", "gap")
    waits = barriers(d, 3) if d.chance(0.6) else [[BARRIER], [BARRIER], [BARRIER]]
    d.expect = Expect.REPAIR
    lowest = d.type.literal((d.inputs.low - 1) * d.type.step)
    return [
        f"__shared__ {T} {top}, {total};",
        *under(f"{d.t} == 0", [f"{top} = {lowest};", f"{total} = 0;"]),
        *waits[0],
        f"{top} = max({top}, in[id]);",
        *waits[1],
        f"{total} += {top} - in[id];",
        *waits[2],
        f"out[id] = {total};",
    ], d.exactly(per_tile(lambda xs: [max(xs) * len(xs) - sum(xs)] * len(xs)))


def awkward_sum(d: Draft) -> Written:
    """A sum whose update stands where a careless edit breaks it."""
    d.begin([INT])
    d.inputs, v = Inputs(1, 200, 1), d.unique("total", "tally")
    d.outside.append(Nest(f"__device__ int bump_{d.name}(int &x)", ["return ++x;"]))
    add_some = [*under("x % 2", ["return;"]), "*p += x;"]
    d.outside.append(Nest(f"__device__ void add_{d.name}(int *p, int x)", add_some))
    cases: list[Statement] = [f"case 0: {v} += x; break;", f"case 1: {v}--;", f"default: {v} += 2;"]
    until = [*under("k > x % 4", ["break;"]), f"{v} += k;"]
    choices: list[tuple[list[Statement], Callable[[int], int]]] = [
        (
            [Nest("if (x % 2)", [f"{v} += x;"]), Nest("else", [f"{v} -= 2;"])],
            lambda x: x if x % 2 else -2,
        ),
        ([f"{v} += bump_{d.name}(x);", f"{v} += x;"], lambda x: 2 * x + 2),
        ([f"for (int k = 0; k < 3; k++, {v} += x);"], lambda x: 3 * x),
        ([f"x % 2 ? {v}++ : {v} += 5;"], lambda x: 1 if x % 2 else 5),
        ([Nest("switch (x % 3)", cases)], lambda x: (x, 1, 2)[x % 3]),
        ([Nest("for (int k = 0; k < 9; k++)", until)], lambda x: sum(range(x % 4 + 1))),
        ([f"int {v}_cache = 4;", f"{v} += x + {v}_cache;"], lambda x: x + 4),
        (
            [f"{v} += x;", Nest("if (x > 0)", [f"int {v} = 9;", f"{v} += x;", f"at[id] = {v};"])],
            lambda x: x,
        ),
        ([f"{v} = {v} - x - 1;"], lambda x: -x - 1),
        ([f"{v} = {v} + x * 2 - (x >> 1);"], lambda x: 2 * x - x // 2),
        ([f"add_{d.name}(&{v}, x);", f"add_{d.name}(&{v}, x + 1);"], lambda x: x + x % 2),
        (
            ["int own = 0;", f"add_{d.name}(&own, x);", f"add_{d.name}(&{v}, own + 2);"],
            lambda x: 2 + x * (x % 2 == 0),
        ),
        ([f"{v} += x;", f"atomicAdd(&{v}, 1);"], lambda x: x + 1),
        (["if (x % 5 == 0) goto counted;", f"{v} += x;", "counted:;"], lambda x: x if x % 5 else 0),
    ]
    code, share = d.pick(*choices)
    start = [f"__shared__ int {v};", *under(f"{d.t} == 0", [f"{v} = 11;"]), BARRIER]
    return [*start, "int x = in[id];", *code, BARRIER, f"out[id] = {v};"], d.exactly(
        per_tile(lambda xs: [11 + sum(share(int(x)) for x in xs)] * len(xs))
    )


def warp_leaders(d: Draft) -> Written:
    """Each warp sums by shuffles, and its first lane adds to a total of the block or the grid."""
    T = d.begin(WIDE, dimensions=1)
    d.shapes, name = [(64, 1, 1), (96, 1, 1), (256, 1, 1)], d.unique("total", "sum")
    shuffles = Nest(
        "for (int gap = 16; gap > 0; gap /= 2)", ["x += __shfl_down_sync(0xffffffff, x, gap);"]
    )
    if d.chance(0.5):
        adding = under(f"{d.t} % 32 == 0", d.reach("out[0]", T, lambda v: [f"{v} += x;"]))
        return [f"{T} x = in[id];", shuffles, *adding], d.exactly(
            lambda trial: {0: sum(trial.data)}
        )
    adding = under(f"{d.t} % 32 == 0", d.reach(name, T, lambda v: [f"{v} += x;"]))
    d.suits = lambda trial: trial.blocks > 1
    start = [f"__shared__ {T} {name};", *under(f"{d.t} == 0", [f"{name} = 0;"]), BARRIER]
    commit = under(f"{d.t} == 0", [f"out[0] += {name};"])
    body = [*start, f"{T} x = in[id];", shuffles, *adding, BARRIER, *commit]
    return body, d.exactly(lambda trial: {0: sum(trial.data)})


def until_sorted(d: Draft) -> Written:
    """Odd-even sort, in a loop whose condition is a shared flag; the flag's equal stores race."""
    T = d.begin(WIDE)
    d.shapes = [shape for shape in d.shapes if shape[0] * shape[1] * shape[2] <= 64]
    s, t, again = d.shared_array(d.unique("keys", "line")), d.t, d.unique("swapped", "again")
    swap: list[Statement] = [
        f"{T} low = {s}[{t} + 1];",
        f"{s}[{t} + 1] = {s}[{t}];",
        f"{s}[{t}] = low;",
    ]
    disorder = f"{t} % 2 == phase && {t} + 1 < {d.size} && {s}[{t}] > {s}[{t} + 1]"
    raising = d.pick(f"{again} = 1;", f"atomicExch(&{again}, 1);")
    phased, read = barriers(d, 2)
    if "atomic" not in raising:
        d.expect = Expect.REPAIR
    one_pass: list[Statement] = [
        *under(f"{t} == 0", [f"{again} = 0;"]),
        BARRIER,
        Nest(
            "for (int phase = 0; phase < 2; phase++)", [*under(disorder, [*swap, raising]), *phased]
        ),
        *under(f"!{again}", ["break;"]),
        *read,
    ]
    loop = Nest(f"for (int pass = 0; pass < {d.size}; pass++)", one_pass)
    body: list[Statement] = [
        f"__shared__ int {again};",
        f"{s}[{t}] = in[id];",
        loop,
        f"out[id] = {s}[{t}];",
    ]
    return body, d.exactly(per_tile(sorted))


def transpose(d: Draft) -> Written:
    T = d.begin(dimensions=2)
    d.shapes, (wait,) = [(4, 4, 1), (6, 6, 1), (8, 8, 1), (16, 16, 1)], barriers(d, 1)
    tile = d.unique("tile", "square")

    def model(trial: Trial) -> dict[int, Number]:
        side = trial.shape[0]
        return per_tile(lambda xs: [xs[k % side * side + k // side] for k in range(len(xs))])(trial)

    d.opening.append(f"__shared__ {T} {tile}[16][17];")
    load = f"{tile}[threadIdx.y][threadIdx.x] = in[id];"
    return [load, *wait, f"out[id] = {tile}[threadIdx.x][threadIdx.y];"], d.exactly(model)


def warp_per_row(d: Draft) -> Written:
    """Warps loop for different lengths over their own parts, so a block barrier would diverge."""
    d.begin(WIDE, dimensions=1)
    d.shapes, d.fit = [(32, 1, 1), (64, 1, 1), (96, 1, 1), (128, 1, 1)], Fit.ANY
    s, t = d.shared_array(d.unique("lanes", "part")), d.t
    waits: list[list[Statement]] = [["__syncwarp();"] if wait else [] for wait in barriers(d, 2)]
    step: list[Statement] = [f"{s}[{t}] = in[i];", *waits[0], f"out[i] = {s}[{t} ^ 31];", *waits[1]]
    header = f"for (int row = id / 32; row < n / 32; row += gridDim.x * {d.size} / 32)"
    d.suits = lambda trial: trial.n >= 2 * trial.threads
    return [Nest(header, [f"int i = row * 32 + {t} % 32;", *step])], d.exactly(
        lambda trial: {i: trial.data[i ^ 31] for i in range(trial.n // 32 * 32)}
    )


def synchronised_by_hand(d: Draft) -> Written:
    """A lock, or a last block that reads what the others left: no race."""
    d.begin([INT], dimensions=1)
    d.expect = Expect.CLEAN
    if d.chance(0.5):
        locked = ["while (atomicCAS(at, 0, 1) != 0);", "__threadfence();", "out[0] += in[id];"]
        locked += ["__threadfence();", "atomicExch(at, 0);"]
        return under("id % 16 == 0", list(locked)), d.exactly(
            lambda trial: {0: sum(trial.data[::16])}
        )
    gather = Nest("for (int b = 0; b < gridDim.x; b++)", ["out[0] += at[1 + b];"])
    last = under("atomicAdd(at, 1) == gridDim.x - 1", ["__threadfence();", gather])
    body = under(f"{d.t} == 0", ["at[1 + blockIdx.x] = in[id];", "__threadfence();", *last])
    return body, d.exactly(lambda trial: {0: sum(trial.data[:: trial.size])})


FAMILIES = {
    statistics: 4,
    two_passes: 4,
    awkward_sum: 7,
    warp_leaders: 2,
    until_sorted: 2,
    transpose: 2,
    warp_per_row: 3,
    synchronised_by_hand: 1,
}
