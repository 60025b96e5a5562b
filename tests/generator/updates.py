"""Kernels whose threads update one variable: sums, extremes, counters, and their look-alikes."""

from collections import defaultdict
from collections.abc import Callable

from tests.generator.kernel import (
    INT,
    INTEGERS,
    WIDE,
    Draft,
    Expect,
    Inputs,
    Number,
    Output,
    Trial,
    Written,
)
from tests.generator.layout import BARRIER, Nest, Statement, under
from tests.generator.parts import Operator, Sweep, draw_cell, draw_operator


def updating(d: Draft, op: Operator, target: str) -> list[Statement]:
    """The update of one element; now and then an atomic one, which does not race."""
    load = f"{d.type.name} x = {op.operand};"
    if op.atomic and d.type.name in ("int", "unsigned") and d.chance(0.25):
        d.expect = Expect.CLEAN
        return [load, f"{op.atomic}(&{target}, x);"]
    return [load, *d.reach(target, d.type.name, op.spell(d))]


def collide(sweep: Sweep, op: Operator | None = None) -> Callable[[Trial], bool]:
    """Enough threads take part; and with an operator, one of them changes the value."""

    def suits(trial: Trial) -> bool:
        visits = list(sweep.visits(trial))
        changes = op is None or any(
            op.apply(op.start, op.value(trial, i)) != op.start for _, i in visits
        )
        return changes and len({thread for thread, _ in visits}) >= min(12, trial.size // 2)

    return suits


def fold_in_block(d: Draft, op: Operator, sweep: Sweep) -> Written:
    cell, rounds = draw_cell(d, d.type.name), d.pick(1, 1, 1, 2)
    everyone = cell.part is not None or sweep.way == "low return" or d.chance(0.5)
    work = [*sweep.code(d, updating(d, op, cell.code)), BARRIER]
    place = "id" if rounds == 1 else "2 * id + round"
    work += under("" if everyone else f"{d.t} == 0", [f"out[{place}] = {cell.code};"])
    if rounds > 1:
        work = [Nest("for (int round = 0; round < 2; round++)", [*work, BARRIER])]

    def model(trial: Trial) -> dict[int, Number]:
        cells: dict[tuple[int, int], Number] = defaultdict(lambda: op.start)
        out = {}
        for round in range(rounds):
            for thread, i in sweep.visits(trial):
                key = cell.key(trial, thread)
                cells[key] = op.apply(cells[key], op.value(trial, i))
            for thread in range(0, trial.threads, 1 if everyone else trial.size):
                if sweep.stays(trial, thread):
                    out[rounds * thread + round] = cells[cell.key(trial, thread)]
        return out

    d.suits = collide(sweep, op)
    return [*cell.reset(d.type.literal(op.start)), BARRIER, *sweep.leave(), *work], d.exactly(model)


def block_merge(d: Draft) -> Written:
    d.begin()
    return fold_in_block(d, draw_operator(d), Sweep.draw(d))


def no_plain_sum(d: Draft) -> Written:
    """The result is the same in any order, but adding up each thread's change gets it wrong."""
    d.begin([INT])
    d.inputs, d.expect = Inputs(1, 200, 1), Expect.SAFE
    op = d.pick(
        Operator(["{v} = ({v} + x) % 1009"], lambda v, x: (v + x) % 1009, 5),
        Operator(["{v} = min({v} + x, 4000)"], lambda v, x: min(v + x, 4000), 5),
        Operator(["{v} < 25 => {v}++"], lambda v, x: min(v + 1, 25), 0),
        Operator(["{v} = {v} * x % 1009"], lambda v, x: v * x % 1009, 7),
        Operator(["{v} = 1000 - {v}"], lambda v, x: 1000 - v, 7),
    )
    return fold_in_block(d, op, Sweep.draw(d))


def grid_merge(d: Draft) -> Written:
    """One variable for the whole grid, which a kernel of its own then copies out."""
    T = d.begin()
    op, sweep, name = draw_operator(d), Sweep.draw(d), d.unique("overall", "grand")
    start, d.epilogue = d.type.literal(op.start), f"after_{d.name}"
    d.outside.append(f"__device__ {T} {name} = {start};")
    copying: list[Statement] = [f"*out = {name};", f"{name} = {start};"]
    d.outside.append(Nest(f"__global__ void {d.epilogue}({T} *out, int *)", copying))

    def model(trial: Trial) -> dict[int, Number]:
        value = op.start
        for _, i in sweep.visits(trial):
            value = op.apply(value, op.value(trial, i))
        return {0: value}

    d.suits = collide(sweep, op)
    return [*sweep.leave(), *sweep.code(d, updating(d, op, name))], d.exactly(model)


def scatter(d: Draft) -> Written:
    """Updates of `out`, whose elements start at zero, at an index that the threads share."""
    d.begin()
    d.inputs = Inputs(-100 if d.type.signed else 1, 200, d.type.step)
    while (op := draw_operator(d)).apply(0, 5) == op.apply(0, d.inputs.low) == 0:
        continue
    sweep = Sweep.draw(d)
    while op.apply(0, 5) == 0 and "in[" in sweep.guard.code:  # it would admit nothing below zero
        sweep = Sweep.draw(d)
    bins: dict[str, Callable[[Trial, int, int], int]] = {
        "0": lambda trial, thread, i: 0,
        "blockIdx.x": lambda trial, thread, i: thread // trial.size,
        "i % 5": lambda trial, thread, i: i % 5,
        "i * i % 23": lambda trial, thread, i: i * i % 23,
    }
    index = d.pick(*bins)

    def model(trial: Trial) -> dict[int, Number]:
        out: dict[int, Number] = defaultdict(int)
        for thread, i in sweep.visits(trial):
            at = bins[index](trial, thread, i)
            out[at] = op.apply(out[at], op.value(trial, i))
        return out

    d.suits = collide(sweep)
    return [*sweep.leave(), *sweep.code(d, updating(d, op, f"out[{index}]"))], d.exactly(model)


def histogram(d: Draft) -> Written:
    d.begin([INT, INTEGERS[1]])
    d.inputs = Inputs(1, 200, 1)
    bins, sweep = d.shared_array(d.unique("bins", "counts"), 12), Sweep.draw(d)
    if sweep.leave():
        sweep = Sweep("if", sweep.guard, False)
    op = Operator(["{v}++", "{v} += x", "{v} = {v} + 1"], max, 0, "atomicAdd", "1")
    each = f"for (int k = {d.t}; k < 12; k += {d.size})"

    def model(trial: Trial) -> dict[int, Number]:
        out: dict[int, Number] = defaultdict(int)
        for _, i in sweep.visits(trial):
            out[int(trial.data[i]) % 12] += 1
        return out

    d.suits = collide(sweep)
    counting = sweep.code(d, updating(d, op, f"{bins}[in[i] % 12]"))
    flush = Nest(each, [f"atomicAdd(&out[k], {bins}[k]);"])
    return [Nest(each, [f"{bins}[k] = 0;"]), BARRIER, *counting, BARRIER, flush], d.exactly(model)


def extreme_with_index(d: Draft) -> Written:
    """Of equal values, any one's index is right."""
    T = d.begin(WIDE)
    sweep, name = Sweep.draw(d), d.unique("best", "record")
    sign, choose, start = d.pick(("<", min, d.inputs.low + 201), (">", max, d.inputs.low - 1))
    literal, across = d.type.literal(start * d.type.step), d.chance(0.3)
    space = "__device__" if across else "__shared__"
    if d.chance(0.5):
        d.outside.append(Nest(f"struct Of_{name}", [f"{T} value;", "int index;"], ";"))
        declaration, value, index = f"{space} Of_{name} {name}", f"{name}.value", f"{name}.index"
        declarations: list[Statement] = [
            declaration + (f" = {{{literal}, -1}};" if across else ";")
        ]
    else:
        value, index = name, f"{name}_at"
        declarations = [
            f"{space} {T} {value}{f' = {literal}' * across};",
            f"{space} int {index}{' = -1' * across};",
        ]
    stores: list[Statement] = [f"{value} = x;", f"{index} = i;"]
    d.rng.shuffle(stores)
    search = sweep.code(d, [f"{T} x = in[i];", Nest(f"if (x {sign} {value})", stores)])
    reset: list[Statement] = [f"{value} = {literal};", f"{index} = -1;"]

    def check(trial: Trial, output: Output) -> bool:
        readers = [0] if across else [t for t in range(trial.threads) if sweep.stays(trial, t)]
        seen = defaultdict(list)
        for thread, i in sweep.visits(trial):
            seen[0 if across else thread // trial.size].append(i)
        for reader in readers:
            indices = seen[reader // trial.size]
            best = choose((trial.data[i] for i in indices), default=start * d.type.step)
            winners = [i for i in indices if trial.data[i] == best] or [-1]
            if output.out.get(reader, 0) != best or output.at.get(reader, 0) not in winners:
                return False
        return True

    d.suits = collide(sweep)
    if across:
        d.epilogue = f"after_{d.name}"
        copying: list[Statement] = [f"*out = {value};", f"*at = {index};", *reset]
        d.outside += [
            *declarations,
            Nest(f"__global__ void {d.epilogue}({T} *out, int *at)", copying),
        ]
        return [*sweep.leave(), *search], check
    publish = [f"out[id] = {value};", f"at[id] = {index};"]
    prepare = [*declarations, *under(f"{d.t} == 0", reset), BARRIER, *sweep.leave()]
    return [*prepare, *search, BARRIER, *publish], check


def compaction(d: Draft) -> Written:
    """A counter whose old value is a slot in a list: for the grid, or for each block."""
    T = d.begin()
    sweep = Sweep.draw(d)
    per_block = sweep.way in ("if", "return")
    counter = d.unique("count", "tail") if per_block else "at[0]"
    base = "blockIdx.x * blockDim.x * blockDim.y * blockDim.z + " * per_block
    spelling = d.pick(
        ["out[{b}{v}++] = x;"],
        ["out[{b}{v}] = x;", "{v}++;"],
        ["int k = {v};", "{v} = k + 1;", "out[{b}k] = x;"],
        ["int k = ++{v};", "out[{b}k - 1] = x;"],
    )
    push = d.reach(counter, "int", lambda v: [s.format(b=base, v=v) for s in spelling], "x out")
    work = [*sweep.leave(), *sweep.code(d, [f"{T} x = in[i];", *push])]

    def check(trial: Trial, output: Output) -> bool:
        lists = defaultdict(list)
        for thread, i in sweep.visits(trial):
            lists[thread // trial.size * per_block].append(trial.data[i])
        return output.at == {block: len(items) for block, items in lists.items()} and all(
            sorted(items)
            == sorted(output.out.get(block * trial.size + k, 0) for k in range(len(items)))
            for block, items in lists.items()
        )

    d.suits = collide(sweep)
    if not per_block:
        return work, check
    reset = [f"__shared__ int {counter};", *under(f"{d.t} == 0", [f"{counter} = 0;"]), BARRIER]
    return [*reset, *work, BARRIER, *under(f"{d.t} == 0", [f"at[blockIdx.x] = {counter};"])], check


def allocation(d: Draft) -> Written:
    """Each thread takes `x` units from a pool; the pieces must lie end to end."""
    T = d.begin(WIDE)
    d.inputs = Inputs(1, 200, d.type.step)
    cell = draw_cell(d, T)
    spelling = d.pick(
        ["out[id] = {v};", "{v} += x;"],
        [f"{T} mine = {{v}};", "{v} = mine + x;", "out[id] = mine;"],
    )
    take = d.reach(cell.code, T, lambda v: [line.format(v=v) for line in spelling], "x id out")

    def check(trial: Trial, output: Output) -> bool:
        ends: dict[tuple[int, int], Number] = defaultdict(int)
        for thread in sorted(range(trial.n), key=lambda thread: output.out.get(thread, 0)):
            if output.out.get(thread, 0) != ends[cell.key(trial, thread)]:
                return False
            ends[cell.key(trial, thread)] += trial.data[thread]
        return True

    return [*cell.reset("0"), BARRIER, f"{T} x = in[id];", *take], check


def limited_stock(d: Draft) -> Written:
    """Orders are granted while the stock lasts, and it must never be overdrawn."""
    T = d.begin(WIDE)
    d.inputs, d.expect = Inputs(1, 200, d.type.step), Expect.SAFE
    cell, opening = draw_cell(d, T), 900 * d.type.step

    def order(v: str) -> list[Statement]:
        return under(f"{v} >= x", [f"{v} -= x;", "at[id] = 1;"])

    def check(trial: Trial, output: Output) -> bool:
        left: dict[tuple[int, int], Number] = defaultdict(lambda: opening)
        for thread in output.at:
            left[cell.key(trial, thread)] -= trial.data[thread]
        return all(
            0 <= left[cell.key(trial, t)] == output.out.get(t, 0)
            and (t in output.at or trial.data[t] > left[cell.key(trial, t)])
            for t in range(trial.n)
        )

    work = [f"{T} x = in[id];", *d.reach(cell.code, T, order, "x id at")]
    reset = cell.reset(d.type.literal(opening))
    return [*reset, BARRIER, *work, BARRIER, f"out[id] = {cell.code};"], check


FAMILIES = {
    block_merge: 14,
    no_plain_sum: 3,
    grid_merge: 4,
    scatter: 5,
    histogram: 3,
    extreme_with_index: 6,
    compaction: 5,
    allocation: 2,
    limited_stock: 2,
}
