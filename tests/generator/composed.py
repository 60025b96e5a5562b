"""Kernels composed at random from steps, so that they hold what nobody thought of."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from tests.generator import control, steps
from tests.generator.kernel import INTEGERS, TYPES, Draft, Expect, Fit, Number, Trial, Written
from tests.generator.layout import BARRIER, Nest, Statement, under
from tests.generator.lockstep import Block, Race, Step, Term, code_of
from tests.generator.steps import LENGTH, Scope, Stock

UNSIGNED = [INTEGERS[1], *(type for type in TYPES if not type.signed)]
DEEPEST = 3
SPILL = 1024  # where in `out` the blocks' arrays in global memory begin
Maker = Callable[[Scope], list[Step]]
NEED_BARRIERS = {steps.read_total, steps.election}


@dataclass(frozen=True)
class Recipe:
    """The simple steps of a family, each with its weight."""

    makers: Mapping[Maker, int]

    def body(self, s: Scope) -> list[Step]:
        count = s.d.pick(1, 2, 2) if s.depth or s.values or s.places else s.d.pick(2, 3, 4)
        return [step for _ in range(count) for step in self.draw(s)]

    def draw(self, s: Scope) -> list[Step]:
        if len(s.values + s.places) < 2 and s.d.chance(0.12):
            return control.declare(s, self.body)
        if s.depth < DEEPEST and s.d.chance(0.4 / (1 + s.depth)):
            holders = [control.branch] * (2 + s.divergent * 2) + [control.loop, control.call]
            return s.d.pick(*holders)(s, self.body)
        return self.simple(s)

    def simple(self, s: Scope) -> list[Step]:
        makers = [m for m in self.makers if not (s.divergent and m in NEED_BARRIERS)]
        (maker,) = s.d.rng.choices(makers, [self.makers[maker] for maker in makers])
        return (control.jump(s) if s.d.chance(0.15) else []) + maker(s)


class Nested(Recipe):
    """Its steps stand deep in branches that part the threads, among locals and tests of memory."""

    def body(self, s: Scope) -> list[Step]:
        if s.depth == 0 and not s.values + s.places and s.d.chance(0.3):
            return control.loop(s, self.body)
        if len(s.values + s.places) < 2 and s.d.chance(0.4):
            return control.declare(s, self.body)
        if s.depth < DEEPEST and (not s.divergent or s.d.chance(1 / (s.depth + 0.5))):
            inner = control.branch_of_kind(s, self.body, divergent=True)
            return [*self.some(s, 0, 0, 1), *inner, *self.some(s, 0, 0, 1)]
        return self.some(s, 2, 2, 3)

    def some(self, s: Scope, *counts: int) -> list[Step]:
        return [step for _ in range(s.d.pick(*counts)) for step in self.simple(s)]


def declare_array(s: Scope, in_global: bool) -> None:
    d, name = s.d, s.fresh("cells")
    if in_global:
        d.opening.append(f"{d.type.name} *{name} = out + {SPILL} + blockIdx.x * {LENGTH};")
    else:
        d.opening.append(f"__shared__ {d.type.name} {name}[{LENGTH}];")
    d.opening.append(Nest(f"for (int k = {d.t}; k < {LENGTH}; k += {d.size})", [f"{name}[k] = k;"]))
    s.stock.arrays.append(name)
    s.stock.parameters[name] = f"{d.type.name} *{name}"


def compose(d: Draft, recipe: Recipe, arrays: int, totals: int) -> Written:
    T = d.begin(UNSIGNED)
    d.fit = Fit.RAGGED
    numbers = ["id", "n"] + ["t", "size"] * (d.t == "t")
    parameters = {"x": f"{T} &x", "in": f"const {T} *in", **{n: f"int {n}" for n in numbers}}
    s = Scope(d, Stock(parameters=parameters), keeps=d.pick(0.2, 0.6, 0.8))
    spills = arrays > 0 and d.chance(0.2)
    for number in range(arrays):
        declare_array(s, spills and number == 0)
    for _ in range(totals):
        s.stock.totals.append(total := steps.draw_total(s))
        d.opening += under(f"{d.t} == 0", [f"{total.name} = {total.start};"])

    work = recipe.body(s) + steps.maybe_barrier(s)
    work += [steps.absorbing_scalar(total.name) for total in s.stock.totals]
    work += [steps.absorbing(own_element(d, array)) for array in s.stock.arrays]

    @functools.cache
    def outcome(trial: Trial) -> tuple[dict[int, Number], set[Race]]:
        out: dict[int, Number] = {}
        races: set[Race] = set()
        for number in range(trial.blocks):
            block = starting_block(s, trial, number)
            out.update({block.id(t): block.x[t] for t in block.run(work, list(range(trial.size)))})
            for k in range(LENGTH * spills):
                out[SPILL + number * LENGTH + k] = block.memory[s.stock.arrays[0], k]
            races |= block.races
        return out, races

    # A verdict covers the inputs that were run, so a later launch must bring no race of its own.
    d.follows = lambda first, later: outcome(later)[1] <= outcome(first)[1]
    d.expect = Expect.SAFE if outcome(d.trials[0])[1] else Expect.CLEAN
    opening: list[Statement] = [f"{T} x = id < n ? in[id] : id;", BARRIER]
    return [*opening, *code_of(work), "out[id] = x;"], d.exactly(lambda trial: outcome(trial)[0])


def own_element(d: Draft, array: str) -> Term:
    return Term(f"{array}[{d.t}]", lambda block, t: block.load(t, (array, t)))


def starting_block(s: Scope, trial: Trial, number: int) -> Block:
    block = Block(trial, number, s.d.type)
    ids = map(block.id, range(trial.size))
    block.x = [block.wrap(int(trial.data[id]) if id < trial.n else id) for id in ids]
    block.memory.update({(a, k): block.wrap(k) for a in s.stock.arrays for k in range(LENGTH)})
    block.memory.update({(total.name, 0): total.start for total in s.stock.totals})
    return block


ORDERS: Mapping[Maker, int] = {steps.store: 5, steps.load: 4, steps.hand_over: 1}
RIVALS: Mapping[Maker, int] = {
    steps.update: 6,
    steps.read_total: 1,
    steps.scratch: 1,
    steps.election: 2,
}


def composed_orders(d: Draft) -> Written:
    return compose(d, Recipe(ORDERS), arrays=d.pick(1, 1, 2), totals=0)


def composed_nests(d: Draft) -> Written:
    totals = d.pick(0, 0, 0, 0, 1, 2)
    rivals: Mapping[Maker, int] = {steps.update: 4, steps.scratch: 1} if totals else {}
    return compose(d, Nested({steps.store: 4, steps.load: 1, **rivals}), arrays=1, totals=totals)


def composed_rivals(d: Draft) -> Written:
    return compose(d, Recipe(RIVALS), arrays=0, totals=d.pick(1, 2, 3))


def composed_blend(d: Draft) -> Written:
    return compose(d, Recipe({**ORDERS, **RIVALS}), arrays=d.pick(1, 2), totals=d.pick(1, 2))


FAMILIES = {composed_orders: 25, composed_nests: 20, composed_rivals: 20, composed_blend: 15}
