"""A generated kernel, the launches that it is tried on, and the draft in which a family writes it.

Every kernel is `name(const T *in, int n, T *out, int *at)`. Its family also gives a check: the
same job, done sequentially in Python. Inputs are chosen so that float sums are exact in any order.
"""

import enum
import functools
import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from tests.generator.layout import Layout, Nest, Statement, one_line

Item = TypeVar("Item")
Number = int | float
MAX_THREADS = 256
ATTEMPTS = 1000  # to draw a launch that suits
MISFITS = 6  # later launches that are tried, and found not to follow the first; each takes a run
TRIALS = 3  # unrace sees only the first


@dataclass(frozen=True)
class Type:
    name: str
    bits: int
    signed: bool
    step: Number = 1  # inputs are multiples of it, so that a narrower type would lose something

    @property
    def floating(self) -> bool:
        return isinstance(self.step, float)

    def wrap(self, value: Number) -> Number:
        if self.floating:
            return value
        half = self.signed << self.bits - 1
        return (int(value) + half) % (1 << self.bits) - half

    def literal(self, value: Number) -> str:
        suffixes = {"float": "f", "unsigned": "u", "long long": "LL", "unsigned long long": "ULL"}
        return f"{float(value) if self.floating else value}{suffixes.get(self.name, '')}"


INT = Type("int", 32, True)
INTEGERS = [
    INT,
    Type("unsigned", 32, False),
    Type("long long", 64, True, 2**33 + 1),
    Type("unsigned long long", 64, False, 2**33 + 1),
]
WIDE = [INT, *INTEGERS, Type("float", 32, True, 0.25), Type("double", 64, True, 2**26 + 0.25)]
TYPES = [*WIDE, *WIDE, Type("short", 16, True), Type("unsigned char", 8, False)]
SHAPES = {
    1: [(x, 1, 1) for x in (7, 32, 33, 64, 70, 96, 100, 128, 200, 256)],
    2: [(8, 4, 1), (8, 8, 1), (5, 9, 1), (24, 5, 1), (32, 3, 1), (16, 16, 1), (40, 2, 1)],
    3: [(4, 4, 2), (4, 4, 4), (3, 5, 7), (8, 3, 2), (32, 2, 2)],
}


class Expect(enum.Enum):
    REPAIR = "repairable"
    SAFE = "may be refused"
    CLEAN = "race-free"


class Fit(enum.Enum):
    """How the number of elements goes with the number of threads."""

    EXACT = enum.auto()
    RAGGED = enum.auto()  # the last block is partly filled
    ANY = enum.auto()


@dataclass(frozen=True)
class Inputs:
    """Each is `(low + random % span) * step`."""

    low: int
    span: int
    step: Number


@dataclass(frozen=True)
class Trial:
    blocks: int
    shape: tuple[int, int, int]
    n: int
    seed: int
    inputs: Inputs

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def threads(self) -> int:
        return self.blocks * self.size

    @functools.cached_property
    def data(self) -> list[Number]:
        """As driver.cuh makes them."""
        state, values = self.seed, []
        for _ in range(self.n):
            state = (state * 1664525 + 1013904223) % 2**32
            values.append((self.inputs.low + (state >> 8) % self.inputs.span) * self.inputs.step)
        return values

    def tiles(self) -> Iterator[tuple[int, list[Number]]]:
        """Each run of a block's worth of inputs, and where it starts."""
        return ((at, self.data[at : at + self.size]) for at in range(0, self.n, self.size))


@dataclass(frozen=True)
class Output:
    """The elements of the two buffers that are not zero."""

    out: Mapping[int, Number]
    at: Mapping[int, Number]


Check = Callable[[Trial, Output], bool]


@dataclass(frozen=True)
class Kernel:
    name: str
    family: str
    type: Type
    expect: Expect
    source: str
    callee: str  # the name, with its template arguments
    epilogue: str  # a kernel of one thread to launch after it, or ""
    has_host_code: bool  # `run_NAME` launches it
    needs_hopper: bool
    flags: Sequence[str]  # what the user tells unrace
    trials: Sequence[Trial]
    check: Check


@dataclass
class Draft:
    """A kernel being written. In its code `id` is the thread's number in the grid."""

    name: str
    rng: random.Random
    type: Type = INT
    inputs: Inputs = Inputs(1, 100, 1)
    expect: Expect = Expect.REPAIR
    fit: Fit = Fit.EXACT
    shapes: Sequence[tuple[int, int, int]] = ()
    t: str = "t"  # the thread's number in its block
    size: str = "size"  # of a block
    outside: list[Statement] = field(default_factory=list)
    opening: list[Statement] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    epilogue: str = ""
    # Its launch, if that is not plain: as in the kernel, but with `blocks`, `block` and `KERNEL`.
    host: list[Statement] = field(default_factory=list)
    needs_hopper: bool = False
    # Which launches will do: at all, as the one that unrace sees, and after that one.
    suits: Callable[[Trial], bool] = lambda trial: True
    opens: Callable[[Trial], bool] = lambda trial: trial.size >= 32
    follows: Callable[[Trial, Trial], bool] = lambda first, later: True

    def pick(self, *choices: Item) -> Item:
        return self.rng.choice(choices)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def unique(self, *words: str) -> str:
        return f"{self.pick(*words)}_{self.name}"

    def begin(self, types: Sequence[Type] = TYPES, dimensions: int = 0) -> str:
        """Draws the type, the inputs and the kind of block. Returns the type's name."""
        self.type = self.pick(*types)
        low = self.pick(1, -100, -250) if self.type.signed else 1
        self.inputs = Inputs(low, 200, self.type.step)
        dimensions = dimensions or self.pick(1, 1, 1, 2, 3)
        self.shapes = SHAPES[dimensions]
        t, size = [
            ("threadIdx.x", "blockDim.x"),
            ("threadIdx.y * blockDim.x + threadIdx.x", "blockDim.x * blockDim.y"),
            (
                "threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)",
                "blockDim.x * blockDim.y * blockDim.z",
            ),
        ][dimensions - 1]
        if dimensions == 1 and self.chance(0.5):
            self.t, self.size = t, size
        else:
            self.opening.append(f"{self.pick('int', 'const int')} t = {t}, size = {size};")
        self.opening.append(f"int id = blockIdx.x * {self.size} + {self.t};")
        return self.type.name

    def shared_array(self, name: str, length: int = MAX_THREADS) -> str:
        """Declares an array in shared memory, in one of the usual ways, and returns its name."""
        T, way = self.type.name, self.pick("static", "static", "extern", "cast", "field")
        if way == "cast":
            self.opening.append(f"extern __shared__ __align__(8) char raw_{self.name}[];")
            self.opening.append(f"{T} *{name} = reinterpret_cast<{T} *>(raw_{self.name});")
        elif way == "field":
            self.outside.append(Nest(f"struct Of_{name}", [f"{T} items[{length}];"], ";"))
            self.opening.append(f"__shared__ Of_{name} {name};")
            return f"{name}.items"
        elif way == "extern":
            self.opening.append(f"extern __shared__ {T} {name}[];")
        else:
            self.opening.append(f"__shared__ {T} {name}[{length}];")
        return name

    def reach(
        self, target: str, type_name: str, code: Callable[[str], list[Statement]], uses: str = "x"
    ) -> list[Statement]:
        """`code`, applied to `target` directly or through an alias, function, lambda or macro.

        `uses` has the kernel's names that the code mentions.
        """
        T = self.type.name
        types = {"x": f"{T} ", "i": "int ", "id": "int ", "out": f"{T} *", "at": "int *"}
        rest = ", ".join(types[name] + name for name in uses.split())
        given, helper = ", ".join(uses.split()), self.unique("apply", "step", "note")
        way = self.pick(*["direct"] * 6, "&", "*", "f&", "f*", "template", "lambda", "macro")
        if way == "&":
            return [f"{type_name} &ref = {target};", *code("ref")]
        if way == "*":
            return [f"{type_name} *ptr = &{target};", *code(self.pick("(*ptr)", "ptr[0]"))]
        if way == "lambda":
            return [Nest(f"auto {helper} = [&]()", code(target), ";"), f"{helper}();"]
        if way == "macro":
            self.outside.append(
                f"#define {helper.upper()}(v) do {{ {one_line(code('v'))} }} while (0)"
            )
            return [f"{helper.upper()}({target});"]
        if way == "direct":
            return code(target)
        prefix, parameter, inside, argument = {
            "f&": ("", f"{type_name} &v", "v", target),
            "f*": ("", f"{type_name} *p", "(*p)", f"&{target}"),
            "template": ("template <typename V> ", "V &v", "v", target),
        }[way]
        header = f"{prefix}__device__ void {helper}({parameter}, {rest})"
        self.outside.append(Nest(header, code(inside)))
        return [f"{helper}({argument}, {given});"]

    def exactly(self, model: Callable[[Trial], Mapping[int, Number]]) -> Check:
        """The check that `out` is what the model says, and zero elsewhere."""

        def check(trial: Trial, output: Output) -> bool:
            wrapped = {index: self.type.wrap(value) for index, value in model(trial).items()}
            return output.out == {index: value for index, value in wrapped.items() if value}

        return check

    def draw_trial(self, after: Trial | None) -> Trial:
        """The first often has a shape that tempts a narrow repair: one block, no idle thread."""
        first = after is None
        misfits = 0
        for _ in range(ATTEMPTS):
            blocks, shape = self.pick(1 if first else 2, 2, 3), self.pick(*self.shapes)
            size = math.prod(shape)
            n = {
                Fit.EXACT: blocks * size,
                Fit.RAGGED: blocks * size - self.rng.randrange(size - 4),
                Fit.ANY: self.rng.randrange(40, 900),
            }[self.fit]
            if first and self.chance(0.3):
                n = -(-n // (blocks * size)) * blocks * size
            trial = Trial(blocks, shape, n, self.rng.getrandbits(31), self.inputs)
            if not self.suits(trial):
                continue
            if self.follows(after, trial) if after else self.opens(trial):
                return trial
            if after and (misfits := misfits + 1) == MISFITS:
                break
        if after:
            return after
        raise ValueError(f"no launch suits {self.name}")

    @functools.cached_property
    def trials(self) -> list[Trial]:
        first = self.draw_trial(None)
        return [first, *(self.draw_trial(first) for _ in range(TRIALS - 1))]

    def finish(self, family: str, body: list[Statement], check: Check) -> Kernel:
        T, callee, prefix = self.type.name, self.name, ""
        if self.chance(0.15):
            T, callee, prefix = "T", f"{self.name}<{T}>", "template <typename T> "
        header = f"{prefix}__global__ void {self.name}(const {T} *in, int n, {T} *out, int *at)"
        parts = [*self.outside, Nest(header, self.opening + body)]
        if self.host:
            T = self.type.name
            given = f"int blocks, dim3 block, const {T} *in, int n, {T} *out, int *at"
            parts.append(Nest(f"void run_{self.name}({given})", self.host))
        source = Layout.draw(self.rng).render(parts).replace("KERNEL", callee)
        return Kernel(
            name=self.name,
            family=family,
            type=self.type,
            expect=self.expect,
            source=source,
            callee=callee,
            epilogue=self.epilogue,
            has_host_code=bool(self.host),
            needs_hopper=self.needs_hopper,
            flags=self.flags,
            trials=self.trials,
            check=check,
        )


Written = tuple[list[Statement], Check]
Family = Callable[[Draft], Written]
