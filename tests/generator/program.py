"""Makes kernels from their seeds, and a program from kernels."""

import functools
import random
from collections.abc import Sequence
from pathlib import Path

from tests.generator import (
    composed,
    dialects,
    hosts,
    lookalikes,
    mixtures,
    orders,
    overwrites,
    signals,
    sweeps,
    updates,
)
from tests.generator.kernel import Draft, Family, Kernel, Number, Output

MODULES = updates, overwrites, orders, sweeps, mixtures, lookalikes, dialects, composed
FAMILIES: dict[Family, int] = {
    family: weight
    for module in (*MODULES, signals, hosts)
    for family, weight in module.FAMILIES.items()
}
DRIVER = Path(__file__).with_name("driver.cuh")
DYNAMIC_SHARED_BYTES = 4096


def draw_family(rng: random.Random) -> Family:
    return rng.choices(list(FAMILIES), list(FAMILIES.values()))[0]


def family_of(seed: int) -> str:
    return draw_family(random.Random(seed)).__name__


@functools.cache
def generate(seed: int) -> Kernel:
    rng = random.Random(seed)
    family = draw_family(rng)
    draft = Draft(f"k{seed}", rng)
    return draft.finish(family.__name__, *family(draft))


def launching(kernel: Kernel) -> str:
    inputs = kernel.trials[0].inputs
    launches = ", ".join(
        "{%d, %d, %d, %d, %d, %d}" % (trial.blocks, *trial.shape, trial.n, trial.seed)
        for trial in kernel.trials
    )
    step = kernel.type.literal(inputs.step)
    trials = f'{{"{kernel.name}", {inputs.low}, {inputs.span}, {step}, {{{launches}}}}}'
    shape = f"t.blocks, t.block, {DYNAMIC_SHARED_BYTES}"
    epilogue = f"        {kernel.epilogue}<<<1, 1>>>(t.out, t.at);\n" if kernel.epilogue else ""
    call = f"{kernel.callee}<<<{shape}>>>("
    if kernel.has_host_code:
        call = f"run_{kernel.name}(t.blocks, t.block, "
    return (
        f"    for (Trials<{kernel.type.name}> t{trials}; t.next(argc, argv);) {{\n"
        f"        {call}t.in, t.n, t.out, t.at);\n{epilogue}    }}\n"
    )


def main_function(kernels: Sequence[Kernel]) -> str:
    return "int main(int argc, char **argv)\n{\n" + "".join(map(launching, kernels)) + "}\n"


def source(kernels: Sequence[Kernel]) -> str:
    parts = [DRIVER.read_text(), *(kernel.source for kernel in kernels), main_function(kernels)]
    return "\n".join(parts)


def build_flags(kernels: Sequence[Kernel]) -> list[str]:
    return ["--nvcc-flags=-arch=sm_90"] * any(kernel.needs_hopper for kernel in kernels)


def read_buffer(text: str) -> dict[int, Number]:
    pairs = (word.split("=") for word in text.split())
    return {int(i): int(v) if v.lstrip("-").isdigit() else float.fromhex(v) for i, v in pairs}


def is_right(kernel: Kernel, printed: str) -> bool:
    """Whether the program's output has the right result for each of the kernel's launches."""
    for number, trial in enumerate(kernel.trials):
        _, found, rest = printed.partition(f"result {kernel.name} {number} |")
        if not found:
            return False
        out, at = map(read_buffer, rest.partition("\n")[0].split("|"))
        if not kernel.check(trial, Output({i: kernel.type.wrap(v) for i, v in out.items()}, at)):
            return False
    return True
