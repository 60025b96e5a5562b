"""The meaning of a kernel that is made of steps.

All threads of a block take each step together, and read before they write. That is what a kernel
computes once it has every barrier, staged read and merge that it lacks. On the way, the block notes
which steps race in the kernel as it is written.
"""

import enum
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tests.generator.kernel import Trial, Type
from tests.generator.layout import Statement

Address = tuple[str, int]
Threads = list[int]
Place = tuple[int, ...]  # a step, after the steps that hold or call it
Use = tuple[Place, bool]  # and whether it writes
Race = tuple[str, Use, Use]  # the variable, the earlier use and the later one


class Jump(enum.Enum):
    BREAK = "break;"
    CONTINUE = "continue;"
    RETURN = "return;"


@dataclass
class Block:
    trial: Trial
    number: int
    type: Type
    x: list[int] = field(default_factory=list)  # each thread's own value
    memory: dict[Address, int] = field(default_factory=lambda: defaultdict(int))
    counters: dict[str, int] = field(default_factory=dict)  # of the loops
    locals: dict[tuple[str, int], int] = field(default_factory=dict)  # by name and thread
    jumped: dict[Jump, Threads] = field(default_factory=lambda: defaultdict(list))
    place: Place = ()
    races: set[Race] = field(default_factory=set)
    # Since the last barrier: the threads that used an address in each way.
    users: dict[Address, dict[Use, set[int]]] = field(default_factory=dict)

    def id(self, t: int) -> int:
        return self.number * self.trial.size + t

    def wrap(self, value: int) -> int:
        return int(self.type.wrap(value))

    def touch(self, t: int, address: Address, writes: bool) -> None:
        users = self.users.setdefault(address, {})
        for (place, wrote), threads in users.items():
            if (writes or wrote) and (len(threads) > 1 or t not in threads):
                self.races.add((address[0], (place, wrote), (self.place, writes)))
        users.setdefault((self.place, writes), set()).add(t)

    def load(self, t: int, address: Address) -> int:
        self.touch(t, address, False)
        return self.memory[address]

    def store(self, t: int, address: Address, value: int) -> None:
        self.touch(t, address, True)
        self.memory[address] = self.wrap(value)

    def run(self, steps: Sequence["Step"], threads: Threads) -> Threads:
        """Returns the threads that come out at the end."""
        outer = self.place
        for number, step in enumerate(steps):
            self.place = (*outer, number)
            threads = step.take(self, threads) if threads else threads
        self.place = outer
        return threads

    def catching(self, jump: Jump, work: Callable[[], Threads]) -> Threads:
        """The threads that come out of `work` at its end or by the jump."""
        outer = self.jumped.pop(jump, [])
        threads = work() + self.jumped[jump]
        self.jumped[jump] = outer
        return sorted(threads)


@dataclass(frozen=True)
class Term:
    """An expression, and its value in a thread."""

    code: str
    value: Callable[[Block, int], int]


@dataclass(frozen=True)
class Step:
    code: list[Statement]
    take: Callable[[Block, Threads], Threads]  # returns the threads that go on


def plain(code: list[Statement], effect: Callable[[Block, Threads], None]) -> Step:
    """A step after which every thread goes on."""

    def take(block: Block, threads: Threads) -> Threads:
        effect(block, threads)
        return threads

    return Step(code, take)


def code_of(steps: Sequence[Step]) -> list[Statement]:
    return [statement for step in steps for statement in step.code]
