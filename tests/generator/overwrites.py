"""Kernels whose threads overwrite one variable: elections, flags and scratch space."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from tests.generator.kernel import (
    INT,
    WIDE,
    Draft,
    Fit,
    Inputs,
    Number,
    Output,
    Trial,
    Written,
)
from tests.generator.layout import BARRIER, Nest, Statement, under
from tests.generator.parts import Cell, Guard, Sweep, draw_cell, draw_guard


@dataclass(frozen=True)
class Election:
    """Each thread that `guard` admits offers its input, or its `id`."""

    cell: Cell
    sweep: Sweep
    by_id: bool

    @staticmethod
    def draw(d: Draft, by_id: bool, guard: Guard) -> "Election":
        d.fit = Fit.RAGGED
        sweep = Sweep(d.pick("return", "return", "low return"), guard, False)
        return Election(draw_cell(d, "int" if by_id else d.type.name), sweep, by_id)

    def code(self, d: Draft, after: list[Statement]) -> list[Statement]:
        offer, type_name, result = ("id", "int", "at") if self.by_id else ("x", d.type.name, "out")
        store = d.reach(self.cell.code, type_name, lambda v: [f"{v} = {offer};"], offer)
        return [
            *self.sweep.leave(),
            f"{d.type.name} x = in[id];",
            *under(self.sweep.guard.code.format(i="id"), store),
            BARRIER,
            *after,
            f"{result}[id] = {self.cell.code};",
        ]

    def groups(self, trial: Trial) -> list[tuple[list[int], list[Number]]]:
        """For each instance of the variable: the threads that read it, and the offers."""
        readers, offers = defaultdict(list), defaultdict(list)
        for thread in range(trial.threads):
            if self.sweep.stays(trial, thread):
                readers[self.cell.key(trial, thread)].append(thread)
        for thread, _ in self.sweep.visits(trial):
            offers[self.cell.key(trial, thread)].append(
                thread if self.by_id else trial.data[thread]
            )
        return [(threads, offers[key]) for key, threads in readers.items()]


# Whether a thread with the input `x` accepts the value `v`.
Accepts = Callable[[Trial, Number, Number], bool]


def elect(d: Draft, election: Election, requirement: str, accepts: Accepts) -> Written:
    """The requirement stands in the source, or is typed. Any offer that meets it is right."""
    requirement = requirement.format(v=election.cell.code)
    typed = d.chance(0.5)
    d.flags += ["--assert", requirement] * typed

    def passing(trial: Trial, readers: list[int], offers: list[Number]) -> set[Number]:
        return {v for v in set(offers) if all(accepts(trial, v, trial.data[t]) for t in readers)}

    def suits(trial: Trial) -> bool:
        counts = [(len(passing(trial, *g)), len(set(g[1]))) for g in election.groups(trial)]
        return all(good for good, _ in counts) and any(good < offered for good, offered in counts)

    def check(trial: Trial, output: Output) -> bool:
        results = output.at if election.by_id else output.out
        for readers, offers in election.groups(trial):
            seen = {results.get(thread, 0) for thread in readers}
            if len(seen) != 1 or not seen <= passing(trial, readers, offers):
                return False
        return True

    d.suits = suits
    return election.code(d, [] if typed else [f"assert({requirement});"]), check


EVERYONE = Guard("", lambda trial, i: True)


def extreme_offer(d: Draft) -> Written:
    d.begin()
    choices: list[tuple[bool, str, Accepts]] = [
        (False, "{v} >= x", lambda trial, v, x: v >= x),
        (False, "x >= {v}", lambda trial, v, x: v <= x),
        (False, "!({v} < x)", lambda trial, v, x: v >= x),
        (False, "{v} <= in[id]", lambda trial, v, x: v <= x),
        (True, "in[{v}] >= x", lambda trial, v, x: trial.data[int(v)] >= x),
        (True, "in[{v}] <= in[id]", lambda trial, v, x: trial.data[int(v)] <= x),
    ]
    if d.type is INT:
        choices.append(
            (False, "abs({v} + 9) <= abs(x + 9)", lambda _, v, x: abs(v + 9) <= abs(x + 9))
        )
    by_id, requirement, accepts = d.pick(*choices)
    return elect(d, Election.draw(d, by_id, EVERYONE), requirement, accepts)


def passing_offer(d: Draft) -> Written:
    d.begin()
    bar = (d.inputs.low + 130) * d.type.step
    choices: list[tuple[bool, str, Accepts]] = [
        (False, f"{{v}} > {d.type.literal(bar)}", lambda trial, v, x: v > bar),
        (True, f"in[{{v}}] > {d.type.literal(bar)}", lambda trial, v, x: trial.data[int(v)] > bar),
        (True, "{v} % 3 == n % 2 + 1", lambda trial, v, x: v % 3 == trial.n % 2 + 1),
    ]
    by_id, requirement, accepts = d.pick(*choices)
    return elect(d, Election.draw(d, by_id, draw_guard(d)), requirement, accepts)


def agreed_offer(d: Draft) -> Written:
    """The requirement differs between threads, and no extreme meets it."""
    d.begin([INT])
    d.inputs = Inputs(1, 9, 1)
    choices: list[tuple[str, Accepts]] = [
        ("abs({v} - x) <= 4", lambda trial, v, x: abs(v - x) <= 4),
        ("{v} >= x - 5 && {v} <= x + 4", lambda trial, v, x: x - 5 <= v <= x + 4),
        ("x % ({v} % 5 + 1) == 0", lambda trial, v, x: x % (v % 5 + 1) == 0),
    ]
    return elect(d, Election.draw(d, False, EVERYONE), *d.pick(*choices))


def kept_offer(d: Draft) -> Written:
    d.begin(WIDE)
    election = Election.draw(d, False, draw_guard(d))
    policies: dict[str, Callable[[list[Number]], Number]] = {
        "first": lambda offers: offers[0],
        "last": lambda offers: offers[-1],
        "min": min,
        "max": max,
        "sum": sum,
    }
    policy = d.pick(*policies)
    d.flags += ["--keep", f"{election.cell.name}={policy}"]

    def suits(trial: Trial) -> bool:
        counts = [len(set(offers)) for _, offers in election.groups(trial)]
        return min(counts) > 0 and max(counts) > 1

    def model(trial: Trial) -> dict[int, Number]:
        groups = election.groups(trial)
        return {t: policies[policy](offers) for readers, offers in groups for t in readers}

    d.suits = suits
    return election.code(d, []), d.exactly(model)


def flag(d: Draft) -> Written:
    """Equal stores; in some blocks there are none."""
    T = d.begin()
    type_name, lowered, raised = d.pick(
        ("bool", "false", "true"), ("int", "0", "1"), ("int", "7", "3")
    )
    cell, sweep = draw_cell(d, type_name), Sweep.draw(d)
    bar = (d.inputs.low + 194) * d.type.step
    raising = d.reach(cell.code, type_name, lambda v: [f"{v} = {raised};"])
    work = sweep.code(d, [f"{T} x = in[i];", *under(f"x > {d.type.literal(bar)}", raising)])

    def raisers(trial: Trial) -> list[tuple[int, int]]:
        threads = {thread for thread, i in sweep.visits(trial) if trial.data[i] > bar}
        return [cell.key(trial, thread) for thread in threads]

    def model(trial: Trial) -> dict[int, Number]:
        up = set(raisers(trial))
        readers = (t for t in range(trial.threads) if sweep.stays(trial, t))
        return {t: 1 + (cell.key(trial, t) in up) for t in readers}

    d.suits = lambda trial: len(set(raisers(trial))) < len(raisers(trial))
    publish = f"out[id] = {cell.code} == {raised} ? 2 : 1;"
    return [*cell.reset(lowered), BARRIER, *sweep.leave(), *work, BARRIER, publish], d.exactly(
        model
    )


def scratch(d: Draft) -> Written:
    """A temporary that was declared for all threads, as in code ported from a CPU."""
    T = d.begin(WIDE)
    name, sweep = d.unique("tmp", "work", "buffer"), Sweep.draw(d)
    fill = Nest("for (int k = 0; k < 4; k++)", [f"{name}[k] = x + k;"])
    drain = Nest("for (int k = 0; k < 4; k++)", [f"sum += {name}[3 - k];"])
    choices: list[tuple[str, list[Statement], list[Statement], Callable[[Number], Number]]] = [
        ("", [f"{name} = x;", f"{name} += 3;"], [f"out[i] = {name} * 2;"], lambda x: 2 * (x + 3)),
        (
            "",
            [f"{name} = 0;", Nest("for (int k = 0; k < 3; k++)", [f"{name} += x;"])],
            [f"out[i] = {name};"],
            lambda x: 3 * x,
        ),
        (
            "[2]",
            [f"{name}[0] = x;", f"{name}[1] = x + 1;"],
            [f"out[i] = {name}[0] + {name}[1];"],
            lambda x: 2 * x + 1,
        ),
        ("[4]", [fill], [f"{T} sum = 0;", drain, "out[i] = sum;"], lambda x: 4 * x + 6),
    ]
    extent, writing, reading, result = d.pick(*choices)
    home = d.pick("kernel", "kernel", "file", "functions")
    if home == "kernel":
        d.opening.append(f"__shared__ {T} {name}{extent};")
    else:
        d.outside.append(f"{d.pick('__device__', '__shared__')} {T} {name}{extent};")
    if home == "functions":
        d.outside.append(Nest(f"__device__ void load_{d.name}({T} x)", writing))
        d.outside.append(Nest(f"__device__ void emit_{d.name}({T} *out, int i)", reading))
        writing, reading = [f"load_{d.name}(x);"], [f"emit_{d.name}(out, i);"]

    d.suits = lambda trial: len({thread for thread, _ in sweep.visits(trial)}) > 3
    work = sweep.code(d, [f"{T} x = in[i];", *writing, *reading])
    return [*sweep.leave(), *work], d.exactly(
        lambda trial: {i: result(trial.data[i]) for _, i in sweep.visits(trial)}
    )


FAMILIES = {extreme_offer: 7, passing_offer: 4, agreed_offer: 3, kept_offer: 3, flag: 3, scratch: 6}
