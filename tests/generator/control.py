"""Steps that hold other steps: branches, loops, functions, the jumps out of them, and locals."""

import re
from collections.abc import Callable
from dataclasses import replace

from tests.generator import steps as simple
from tests.generator.layout import Nest, Statement, one_line, under
from tests.generator.lockstep import Block, Jump, Step, Term, Threads, code_of, plain
from tests.generator.steps import Scope

Body = Callable[[Scope], list[Step]]


def uniform_test(s: Scope) -> Term:
    """The same in all threads of a block, but not in every block or launch."""
    size = s.d.size
    choices = [
        Term("blockIdx.x != 1", lambda b, t: b.number != 1),
        Term("n % 3 != 0", lambda b, t: b.trial.n % 3 != 0),
        Term(f"{size} > 40", lambda b, t: b.trial.size > 40),
        Term(f"in[blockIdx.x * {size}] % 4", lambda b, t: int(b.trial.data[b.id(0)]) % 4),
    ]
    if s.counters:
        r = s.d.pick(*s.counters)
        choices += [Term(f"{r} == 1", lambda b, t: b.counters[r] == 1)] * 2
    return s.d.pick(*choices)


def divergent_test(s: Scope) -> Term:
    """Several of these are uniform in some launches, or within each warp."""
    t, v = s.d.t, simple.own_value(s)
    if s.stock.arrays and s.d.chance(0.45 if s.divergent else 0.2):
        a, c = simple.element(s), s.d.pick(simple.element(s), v)
        return Term(
            f"{a.code} % 7 >= {c.code} % 5", lambda b, t: a.value(b, t) % 7 >= c.value(b, t) % 5
        )
    return s.d.pick(
        *[Term("id < n", lambda b, t: b.id(t) < b.trial.n)] * 3,
        Term(f"{t} < 32", lambda b, t: t < 32),
        Term(f"{t} < 100", lambda b, t: t < 100),
        Term(f"{t} < {s.d.size} / 2", lambda b, t: t < b.trial.size // 2),
        Term(f"{t} / 32 % 2 == 0", lambda b, t: t // 32 % 2 == 0),
        Term(f"{t} % 3 != 0", lambda b, t: t % 3 != 0),
        Term("threadIdx.y < 4", lambda b, t: t // b.trial.shape[0] % b.trial.shape[1] < 4),
        *[Term(f"{v.code} % 5 != 0", lambda b, t: v.value(b, t) % 5 != 0)] * 2,
    )


def branch(s: Scope, body: Body) -> list[Step]:
    return branch_of_kind(s, body, divergent=s.d.chance(0.6))


def branch_of_kind(s: Scope, body: Body, divergent: bool) -> list[Step]:
    test = divergent_test(s) if divergent else uniform_test(s)
    inside = s.deeper(divergent)
    if divergent:
        inside = replace(inside, jumps=tuple(jump for jump in s.jumps if jump[1]))
    steps = body(inside)
    otherwise = body(s.deeper(False)) if not divergent and s.d.chance(0.3) else []
    if divergent and s.d.chance(0.25):  # two arms that both use memory would have no one meaning
        alone = [simple.absorbing(simple.own_value(s))]
        steps, otherwise = s.d.pick((steps, alone), (alone, steps))

    def take(block: Block, threads: Threads) -> Threads:
        inside = [t for t in threads if test.value(block, t)]
        others = sorted(set(threads) - set(inside))
        block.place += (0,)
        inside = block.run(steps, inside)
        block.place = (*block.place[:-1], 1)
        return sorted(inside + block.run(otherwise, others))

    code: list[Statement] = [Nest(f"if ({test.code})", code_of(steps))]
    return [Step(code + [Nest("else", code_of(otherwise))] * bool(otherwise), take)]


def spell_loop(s: Scope, r: str, count: str, body: list[Statement]) -> list[Statement]:
    counting: list[Statement] = [Nest(f"for (int {r} = 0; {r} < {count}; {r}++)", body)]
    return s.d.pick(
        *[counting] * 3,
        [f"int {r} = -1;", Nest(f"while (++{r} < {count})", body)],
        [f"int {r} = 0;", Nest("do", body, f" while (++{r} < {count});")],
    )


def loop(s: Scope, body: Body) -> list[Step]:
    """Every thread makes at least one round."""
    r, ragged = s.fresh("r"), s.d.chance(0.25)
    count = s.d.pick(Term("2", lambda b, t: 2), Term("2 + n % 2", lambda b, t: 2 + b.trial.n % 2))
    if ragged and s.d.chance(0.6):
        count = s.d.pick(
            Term(f"1 + {s.d.t} % 3", lambda b, t: 1 + t % 3),
            Term("(id < n ? 2 : 1)", lambda b, t: 2 if b.id(t) < b.trial.n else 1),
            Term(f"2 + {s.d.t} / 64", lambda b, t: 2 + t // 64),
        )
    inside = s.deeper(ragged)
    jumps = ((Jump.BREAK, inside.divergent), (Jump.CONTINUE, inside.divergent))
    steps = body(replace(inside, counters=(*s.counters, r), jumps=jumps))

    def rounds(block: Block, threads: Threads) -> Threads:
        done: Threads = []
        block.counters[r] = 0
        while threads:
            threads = block.catching(Jump.CONTINUE, lambda: block.run(steps, threads))
            block.counters[r] += 1
            done += [t for t in threads if block.counters[r] >= count.value(block, t)]
            threads = [t for t in threads if block.counters[r] < count.value(block, t)]
        return done

    def take(block: Block, threads: Threads) -> Threads:
        return block.catching(Jump.BREAK, lambda: rounds(block, threads))

    return [Step(spell_loop(s, r, f"(int)({count.code})", code_of(steps)), take)]


def call(s: Scope, body: Body) -> list[Step]:
    """A function or a lambda, called once or twice."""
    name, inside = s.fresh("part"), s.deeper(s.d.chance(0.25))
    jumps = ((Jump.RETURN, inside.divergent),)
    steps = body(replace(inside, counters=(), values=(), places=(), jumps=jumps))
    code = code_of(steps)

    def take(block: Block, threads: Threads) -> Threads:
        return block.catching(Jump.RETURN, lambda: block.run(steps, threads))

    definition: list[Statement] = []
    used: list[str] = []
    if s.d.chance(0.3):
        definition = [Nest(f"auto {name} = [&]()", code, ";")]
    else:
        words = set(re.findall(r"\w+", one_line(code)))
        used = [word for word in s.stock.parameters if word in words]
        parameters = ", ".join(s.stock.parameters[word] for word in used)
        s.d.outside.append(Nest(f"__device__ void {name}({parameters})", code))
    calling = f"{name}({', '.join(used)});"
    return [Step([*definition, calling], take), *[Step([calling], take)] * s.d.pick(0, 0, 1)]


def declare(s: Scope, body: Body) -> list[Step]:
    """A local, and steps that may use it."""
    name, v = s.fresh("own"), simple.own_value(s)
    local = Term(name, lambda b, t: b.locals[name, t])
    if s.stock.arrays and s.d.chance(0.3):
        kind, start, inside = "int", simple.own_index(s), replace(s, places=(*s.places, local))
    else:
        starts = [Term(f"{v.code} / 2 + 1", lambda b, t: v.value(b, t) // 2 + 1)]
        start = s.d.pick(*starts, *(simple.element(s) for _ in s.stock.arrays))
        kind, inside = s.d.type.name, replace(s, values=(*s.values, local))

    def effect(block: Block, threads: Threads) -> None:
        block.locals.update({(name, t): start.value(block, t) for t in threads})

    line = f"{s.d.pick('', 'const ')}{kind} {name} = {start.code};"
    return [plain([line], effect), *body(inside)]


def leaving(jump: Jump, test: Term) -> Step:
    """Threads that fail the test jump."""

    def take(block: Block, threads: Threads) -> Threads:
        staying = [t for t in threads if test.value(block, t)]
        block.jumped[jump] += set(threads) - set(staying)
        return staying

    return Step(under(f"!({test.code})", [jump.value]), take)


def jump(s: Scope) -> list[Step]:
    """Threads part ways only where no barrier would then diverge, or by leaving the kernel."""
    if not s.jumps:
        return []
    kind, parts = s.d.pick(*s.jumps)
    return [leaving(kind, divergent_test(s) if parts else uniform_test(s))]
