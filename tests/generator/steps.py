"""The simple steps from which kernels are composed: loads, stores, updates and barriers."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tests.generator.kernel import Draft
from tests.generator.layout import BARRIER, Statement, under
from tests.generator.lockstep import Block, Jump, Step, Term, Threads, plain

LENGTH = 300  # of an array; more than any index


@dataclass(frozen=True)
class Total:
    """A variable that is only ever updated by one family of operators."""

    name: str
    spellings: list[str]
    apply: Callable[[int, int], int]
    start: int


@dataclass
class Stock:
    """What a kernel has declared, and its steps may use."""

    arrays: list[str] = field(default_factory=list)
    totals: list[Total] = field(default_factory=list)
    parameters: dict[str, str] = field(default_factory=dict)  # how a function takes each name
    names: int = 0


@dataclass(frozen=True)
class Scope:
    """Where in the kernel a step stands."""

    d: Draft
    stock: Stock
    keeps: float  # the chance that a barrier is there
    depth: int = 0
    divergent: bool = False  # no barrier may stand here
    counters: tuple[str, ...] = ()
    values: tuple[Term, ...] = ()  # the locals in scope that hold a value
    places: tuple[Term, ...] = ()  # and those that hold an own_index()
    # The jumps that may stand here, and whether only some threads may take each.
    jumps: tuple[tuple[Jump, bool], ...] = ((Jump.RETURN, True),)

    def deeper(self, divergent: bool) -> "Scope":
        return replace(self, depth=self.depth + 1, divergent=self.divergent or divergent)

    def fresh(self, word: str) -> str:
        self.stock.names += 1
        return f"{word}{self.stock.names}_{self.d.name}"

    def scalar(self, word: str) -> str:
        name, T = self.fresh(word), self.d.type.name
        self.d.opening.append(f"__shared__ {T} {name};")
        self.stock.parameters[name] = f"{T} &{name}"
        return name


def own_index(s: Scope) -> Term:
    """No two threads have the same."""
    t, size, shift = s.d.t, s.d.size, s.d.pick(1, 3, 32)
    choices = [
        *[Term(t, lambda b, t: t)] * 5,
        Term(f"{size} - 1 - {t}", lambda b, t: b.trial.size - 1 - t),
        Term(f"({t} + {shift}) % {size}", lambda b, t: (t + shift) % b.trial.size),
        Term(f"{t} + {shift}", lambda b, t: t + shift),
        Term(f"{t} ^ {shift}", lambda b, t: t ^ shift),
        Term(f"{t} / 32 * 32 + ({t} + 1) % 32", lambda b, t: t // 32 * 32 + (t + 1) % 32),
        Term(f"{t} ^ ({size} / 2 & 48)", lambda b, t: t ^ (b.trial.size // 2 & 48)),
    ]
    if s.counters:
        r = s.d.pick(*s.counters)
        choices += [
            Term(f"{t} + {r}", lambda b, t: t + b.counters[r]),
            Term(f"{t} ^ (16 << {r} % 2)", lambda b, t: t ^ 16 << b.counters[r] % 2),
        ]
    return s.d.pick(*choices, *s.places * 6)


def own_value(s: Scope) -> Term:
    return s.d.pick(Term("x", lambda b, t: b.x[t]), *s.values * 2)


def any_index(s: Scope) -> Term:
    t, v = s.d.t, own_value(s)
    return s.d.pick(
        *[own_index(s)] * 6,
        Term("0", lambda b, t: 0),
        Term(f"{t} / 2", lambda b, t: t // 2),
        Term(f"{t} & ~31", lambda b, t: t & ~31),
        Term(f"{t} % 32", lambda b, t: t % 32),
        *[Term(f"{v.code} % {s.d.size}", lambda b, t: v.value(b, t) % b.trial.size)]
        * (1 + 4 * bool(s.values)),
    )


def element(s: Scope) -> Term:
    array, index = s.d.pick(*s.stock.arrays), any_index(s)
    return Term(f"{array}[{index.code}]", lambda b, t: b.load(t, (array, index.value(b, t))))


def barrier() -> Step:
    return plain([BARRIER], lambda block, threads: block.users.clear())


def maybe_barrier(s: Scope) -> list[Step]:
    return [barrier()] if not s.divergent and s.d.chance(s.keeps) else []


def absorbing(term: Term) -> Step:
    """Mixes a value into `x`, so that the result tells which value was read."""

    def effect(block: Block, threads: Threads) -> None:
        for t in threads:
            block.x[t] = block.wrap(3 * block.x[t] + term.value(block, t))

    return plain([f"x = 3 * x + {term.code};"], effect)


def absorbing_scalar(name: str) -> Step:
    return absorbing(Term(name, lambda b, t: b.load(t, (name, 0))))


def load(s: Scope) -> list[Step]:
    term, t = element(s), s.d.t
    maybe = Term(f"({t} % 4 ? {term.code} : 1)", lambda b, t: term.value(b, t) if t % 4 else 1)
    return [absorbing(s.d.pick(term, term, term, maybe)), *maybe_barrier(s)]


def store(s: Scope) -> list[Step]:
    """It may read its own array, and so need a stage."""
    array, index, a, c = s.d.pick(*s.stock.arrays), own_index(s), element(s), element(s)
    value = s.d.pick(
        *[own_value(s)] * 3,
        Term(f"x ^ {a.code}", lambda b, t: b.x[t] ^ a.value(b, t)),
        Term(f"{a.code} + 2 * {c.code}", lambda b, t: a.value(b, t) + 2 * c.value(b, t)),
        a,
    )
    adds = s.d.chance(0.3)

    def effect(block: Block, threads: Threads) -> None:
        stores = [(t, (array, index.value(block, t)), value.value(block, t)) for t in threads]
        for t, address, new in stores:
            block.store(t, address, new + adds * block.memory[address])

    code = f"{array}[{index.code}] {'+=' if adds else '='} {value.code};"
    return [plain([code], effect), *maybe_barrier(s)]


def draw_total(s: Scope) -> Total:
    families: list[tuple[list[str], Callable[[int, int], int], int]] = [
        (["{v} += x;", "{v} = x + {v};", "{v} -= -x;"], operator.add, 5),
        (["{v} += x;"], operator.add, 0),
        (["{v} ^= x;"], operator.xor, 9),
        (["{v} *= x | 1;"], lambda v, x: v * (x | 1), 3),
        (["x > {v} => {v} = x;", "{v} = x > {v} ? x : {v};"], max, 2),
    ]
    return Total(s.scalar("total"), *s.d.pick(*families))


def update(s: Scope) -> list[Step]:
    total = s.d.pick(*s.stock.totals)
    condition, _, text = s.d.pick(*total.spellings).format(v=total.name).rpartition(" => ")

    def effect(block: Block, threads: Threads) -> None:
        for t in threads:
            old = block.memory[total.name, 0]
            new = block.wrap(total.apply(old, block.x[t]))
            if condition and new == old:
                block.load(t, (total.name, 0))
            else:
                block.store(t, (total.name, 0), new)

    return [plain(under(condition, [text]), effect)]


def read_total(s: Scope) -> list[Step]:
    """The barrier after it stays: a read and then an update would also be a ticket that is drawn."""
    return [*maybe_barrier(s), absorbing_scalar(s.d.pick(*s.stock.totals).name), barrier()]


def hand_over(s: Scope) -> list[Step]:
    name, t, size = s.scalar("pivot"), s.d.t, s.d.size
    leader = s.d.pick(Term("0", lambda b, t: 0), Term(f"{size} - 1", lambda b, t: b.trial.size - 1))
    s.d.opening += under(f"{t} == 0", [f"{name} = 0;"])

    def effect(block: Block, threads: Threads) -> None:
        if (t := leader.value(block, 0)) in threads:
            block.store(t, (name, 0), block.x[t])

    giving = plain(under(f"{t} == {leader.code}", [f"{name} = x;"]), effect)
    return [giving, *maybe_barrier(s), absorbing_scalar(name), *maybe_barrier(s)]


def scratch(s: Scope) -> list[Step]:
    name = s.scalar("tmp")

    def effect(block: Block, threads: Threads) -> None:
        for t in threads:
            block.store(t, (name, 0), 0)
            block.x[t] = block.wrap(5 * block.x[t] + 1)

    return [plain([f"{name} = 4 * x;", f"x += {name} + 1;"], effect)]


def election(s: Scope) -> list[Step]:
    name, (sign, choose) = s.scalar("peak"), s.d.pick((">=", max), ("<=", min))

    def offer(block: Block, threads: Threads) -> None:
        winner = choose(block.x[t] for t in threads)
        for t in threads:
            block.store(t, (name, 0), winner)

    requirement: list[Statement] = [f"assert({name} {sign} x);"]
    asserting = plain(requirement, lambda block, threads: None)
    return [plain([f"{name} = x;"], offer), barrier(), asserting, absorbing_scalar(name), barrier()]
