"""Tries unrace on right kernels with one slip each, and prints what became of them.

    python3 -m tests.mutants            # all of them
    python3 -m tests.mutants 1-200
    python3 -m tests.mutants --print 17 # its program, to try by hand
"""

import argparse
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tests.generator.__main__ import seed_range
from tests.mutants.judge import Verdict, judge
from tests.mutants.mutate import mutants, program


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("numbers", nargs="*", type=seed_range, metavar="N[-N]")
    parser.add_argument("--print", action="store_true", help="only print the program")
    parser.add_argument("--per-program", type=int, default=100, metavar="N")
    parser.add_argument(
        "-j", type=int, default=len(os.sched_getaffinity(0)), help="programs at once"
    )
    options = parser.parse_args()

    wanted = {f"m{number}" for numbers in options.numbers for number in numbers}
    chosen = [mutant for mutant in mutants() if not wanted or mutant.name in wanted]
    if options.print:
        print(program(chosen), end="")
        return 0
    size, counts = options.per_program, Counter[Verdict]()
    with ProcessPoolExecutor(options.j) as pool:
        for batch in pool.map(
            judge, (chosen[at : at + size] for at in range(0, len(chosen), size))
        ):
            counts.update(batch.values())
            for mutant in (m for m, verdict in batch.items() if verdict is Verdict.WRONG):
                print(f"{mutant.name} ({mutant.origin}): {mutant.slip}", flush=True)
    for verdict in Verdict:
        print(f"{verdict.value:20}{counts[verdict]:6}")
    return counts[Verdict.WRONG] > 0


if __name__ == "__main__":
    sys.exit(main())
