"""Tries unrace on generated kernels, and prints a table of what became of them.

    python3 -m tests.generator 1-500            # the kernels with these seeds
    python3 -m tests.generator --print 17 42    # their program, to try by hand
"""

import argparse
import os
import shlex
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed

from tests.generator import program
from tests.generator.judge import FAULTS, Judgement, Verdict, judge, programs
from tests.generator.kernel import Expect


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def print_program(seeds: list[int]) -> None:
    kernels = [program.generate(seed) for seed in seeds]
    flags = program.build_flags(kernels) + [flag for kernel in kernels for flag in kernel.flags]
    print(
        f"// {shlex.join(['unrace', 'fix', *flags, 'FILE.cu'])}\n{program.source(kernels)}", end=""
    )


def print_progress(batch: list[Judgement], judged: int, total: int) -> None:
    for j in batch:
        if j.falls_short:
            print(f"{j.name} ({j.family}): {j.verdict.value} {j.detail}", flush=True)
    counts = Counter(judgement.verdict.value for judgement in batch)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    print(f"[{judged}/{total}] {tally}", file=sys.stderr)


def print_table(judgements: list[Judgement]) -> None:
    groups = {family.__name__: list[Judgement]() for family in program.FAMILIES}
    for judgement in judgements:
        groups[judgement.family].append(judgement)
    for expect in Expect:
        groups[f"all: {expect.value}"] = [j for j in judgements if j.expect is expect]
    print(f"{'':20}" + "".join(f"{verdict.value:>12}" for verdict in Verdict))
    for name, members in groups.items():
        counts = Counter(judgement.verdict for judgement in members)
        if members:
            print(f"{name:20}" + "".join(f"{counts[verdict] or '-':>12}" for verdict in Verdict))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("seeds", nargs="+", type=seed_range, metavar="SEED[-SEED]")
    parser.add_argument("--print", action="store_true", help="only print the program")
    parser.add_argument("--family", action="append", help="only the kernels of this family")
    parser.add_argument("--device", default="cpu", choices=["cpu", "gpu", "auto"])
    parser.add_argument("--per-program", type=int, default=25, metavar="N")
    parser.add_argument(
        "-j", type=int, default=len(os.sched_getaffinity(0)), help="programs at once"
    )
    options = parser.parse_args()

    seeds = [seed for seeds in options.seeds for seed in seeds]
    if options.family:
        seeds = [seed for seed in seeds if program.family_of(seed) in options.family]
    if options.print:
        print_program(seeds)
        return 0
    judgements = []
    with ProcessPoolExecutor(options.j) as pool:
        batches = programs(seeds, options.per_program)
        for done in as_completed(pool.submit(judge, batch, options.device) for batch in batches):
            judgements += done.result()
            print_progress(done.result(), len(judgements), len(seeds))
    print_table(judgements)
    return any(judgement.verdict in FAULTS for judgement in judgements)


if __name__ == "__main__":
    sys.exit(main())
