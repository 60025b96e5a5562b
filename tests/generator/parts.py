"""Pieces that families of kernels share. Each is CUDA code together with its meaning in Python."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tests.generator.kernel import Draft, Fit, Number, Trial
from tests.generator.layout import Nest, Statement, under


@dataclass(frozen=True)
class Guard:
    """Which elements take part. `code` may use the element's index, `{i}`."""

    code: str
    admits: Callable[[Trial, int], bool]


def draw_guard(d: Draft) -> Guard:
    middle = (d.inputs.low + d.inputs.span // 2) * d.inputs.step
    always = Guard("", lambda trial, i: True)
    return d.pick(
        always,
        always,
        Guard("{i} % 3 != 0", lambda trial, i: i % 3 != 0),
        Guard(f"in[{{i}}] > {d.type.literal(middle)}", lambda trial, i: trial.data[i] > middle),
    )


@dataclass(frozen=True)
class Sweep:
    """How the threads share out the elements; the body sees the element's index as `i`."""

    way: str
    guard: Guard
    skips: bool  # the guard is spelled with `continue`

    @staticmethod
    def draw(d: Draft) -> "Sweep":
        way = d.pick("if", "return", "low return", "grid stride", "grid stride", "while")
        d.fit = Fit.ANY if way in ("grid stride", "while") else Fit.RAGGED
        return Sweep(way, draw_guard(d), d.chance(0.4))

    def leave(self) -> list[Statement]:
        condition = {"return": "id >= n", "low return": "id >= n || id % 4 == 0"}.get(self.way)
        return under(condition, ["return;"]) if condition else []

    def stays(self, trial: Trial, thread: int) -> bool:
        low = self.way == "low return" and thread % 4 == 0
        return not self.leave() or (thread < trial.n and not low)

    def code(self, d: Draft, body: list[Statement]) -> list[Statement]:
        guard, stride = self.guard.code.format(i="i"), f"i += gridDim.x * {d.size}"
        guarded = under(guard, body)
        if self.way == "grid stride":
            if guard and self.skips:
                guarded = [*under(f"!({guard})", ["continue;"]), *body]
            return [Nest(f"for (int i = id; i < n; {stride})", guarded)]
        if self.way == "while":
            return ["int i = id;", Nest("while (i < n)", [*guarded, f"{stride};"])]
        return ["int i = id;", *under("i < n" if self.way == "if" else "", guarded)]

    def visits(self, trial: Trial) -> Iterator[tuple[int, int]]:
        """Each thread, with each element that it takes."""
        for i in range(trial.n):
            if self.stays(trial, i % trial.threads) and self.guard.admits(trial, i):
                yield i % trial.threads, i


@dataclass(frozen=True)
class Cell:
    """A variable in shared memory that a block, or a part of one, has in common."""

    name: str
    code: str
    reset: Callable[[str], list[Statement]]
    part: Callable[[Trial, int], int] | None = None  # of the block, by the thread's number in it

    def key(self, trial: Trial, thread: int) -> tuple[int, int]:
        block, t = divmod(thread, trial.size)
        return block, self.part(trial, t) if self.part else 0


def draw_cell(d: Draft, type_name: str) -> Cell:
    name = d.unique("acc", "state", "common", "slot", "result")

    def whole(code: str) -> Cell:
        return Cell(name, code, lambda value: under(f"{d.t} == 0", [f"{code} = {value};"]))

    way = d.pick("scalar", "scalar", "scalar", "scalar", "field", "element", "parts")
    if way == "scalar":
        d.opening.append(f"__shared__ {type_name} {name};")
        return whole(name)
    if way == "field":
        d.outside.append(Nest(f"struct Of_{name}", ["char tag;", f"{type_name} value;"], ";"))
        d.opening.append(f"__shared__ Of_{name} {name};")
        return whole(f"{name}.value")
    if way == "element":
        d.opening.append(
            d.pick("__shared__ {} {}[3];", "extern __shared__ {} {}[];").format(type_name, name)
        )
        return whole(f"{name}[2]")
    parts: dict[str, Callable[[Trial, int], int]] = {
        f"{d.t} / 32": lambda trial, t: t // 32,
        f"{d.t} % 2": lambda trial, t: t % 2,
        "threadIdx.y": lambda trial, t: t // trial.shape[0] % trial.shape[1],
    }
    index = d.pick(*parts)
    d.opening.append(f"__shared__ {type_name} {name}[16];")
    loop = f"for (int k = {d.t}; k < 16; k += {d.size})"
    return Cell(
        name,
        f"{name}[{index}]",
        lambda value: [Nest(loop, [f"{name}[k] = {value};"])],
        parts[index],
    )


@dataclass(frozen=True)
class Operator:
    """A family of updates that commute."""

    spellings: Sequence[str]  # with {v} for the variable, and x
    apply: Callable[[Number, Number], Number]
    start: Number
    atomic: str = ""
    operand: str = "in[i]"
    value: Callable[[Trial, int], Number] = lambda trial, i: trial.data[i]

    def spell(self, d: Draft) -> Callable[[str], list[Statement]]:
        spelling = d.pick(*self.spellings).replace("TYPE", d.type.name)

        def code(target: str) -> list[Statement]:
            condition, _, text = spelling.format(v=target).rpartition(" => ")
            return under(condition, [f"{part};" for part in text.split("; ")])

        return code


def on_bits(function: Callable[[int, int], int]) -> Callable[[Number, Number], Number]:
    return lambda a, b: function(int(a), int(b))


def draw_operator(d: Draft) -> Operator:
    step, low = d.type.step, d.inputs.low
    sums = ["{v} += x", "{v} = {v} + x", "{v} = x + {v}", "TYPE old = {v}; {v} = old + x"]
    least = [
        "x < {v} => {v} = x",
        "{v} >= x => {v} = x",
        "{v} = x < {v} ? x : {v}",
        "{v} = min({v}, x)",
    ]
    most = [
        "x > {v} => {v} = x",
        "{v} < x => {v} = x",
        "{v} = {v} > x ? {v} : x",
        "{v} = max(x, {v})",
    ]
    counts = ["{v}++", "++{v}", "{v} += 1"]
    choices = [
        Operator(sums, operator.add, 0, "atomicAdd"),
        Operator(sums, operator.add, 40 * step, "atomicAdd"),
        Operator(["{v} -= x", "{v} = {v} - x", "{v} += x; {v} -= 2 * x"], operator.sub, 100 * step),
        Operator(counts, operator.add, 3, "atomicAdd", "1", lambda trial, i: 1),
        Operator(least, min, (low + 210) * step, "atomicMin"),
        Operator(most, max, (low + d.pick(-1, 190)) * step, "atomicMax"),
    ]
    if d.type.bits >= 32 and d.type.signed:
        products = ["{v} *= x", "{v} = {v} * x"]
        factor = "i % 97 == 1 ? 2 : -1"
        choices.append(
            Operator(products, operator.mul, 3, "", factor, lambda _, i: 2 if i % 97 == 1 else -1)
        )
    if d.type.bits >= 32 and not d.type.floating:
        bit, bit_of = "1 << i % 601 / 20", lambda trial, i: 1 << i % 601 // 20
        choices += [
            Operator(
                ["{v} |= x", "{v} = {v} | x"], on_bits(operator.or_), 8, "atomicOr", bit, bit_of
            ),
            Operator(["{v} &= ~x"], on_bits(lambda v, x: v & ~x), 2**30 - 2, "", bit, bit_of),
            Operator(["{v} ^= x", "{v} = x ^ {v}"], on_bits(operator.xor), 5, "atomicXor"),
        ]
    return d.pick(*choices)
