"""Tries the prover on every mutant and on generated kernels, beside the simulator.

python3 -m tests.proofs                          # all the mutants, and seeds 1 to 1000
python3 -m tests.proofs --mutants 1-200 --seeds 5000-5100
"""

import argparse
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tests.generator import program as generated
from tests.generator.__main__ import seed_range
from tests.mutants.mutate import mutants, program
from tests.proofs.judge import judge

PER_PROGRAM = 100


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--mutants", type=seed_range, metavar="N[-N]")
    parser.add_argument("--seeds", type=seed_range, metavar="N[-N]")
    parser.add_argument("-v", action="store_true", help="say why each race-free one is not proved")
    parser.add_argument(
        "-j", type=int, default=len(os.sched_getaffinity(0)), help="programs at once"
    )
    options = parser.parse_args()
    if options.mutants is None and options.seeds is None:
        options.mutants, options.seeds = range(1, len(mutants()) + 1), range(1, 1001)

    chosen = [mutants()[number - 1] for number in options.mutants or []]
    kernels = [generated.generate(seed) for seed in options.seeds or []]
    sources = [program(chosen[at : at + PER_PROGRAM]) for at in range(0, len(chosen), PER_PROGRAM)]
    for at in range(0, len(kernels), PER_PROGRAM):
        sources.append(generated.source(kernels[at : at + PER_PROGRAM]))
    counts, wrong = Counter[tuple[bool, str]](), 0
    with ProcessPoolExecutor(options.j) as pool:
        for findings in pool.map(judge, sources):
            for found in findings:
                counts[found.races, found.answer] += 1
                wrong += found.is_wrong
                if found.is_wrong or (options.v and not found.races and found.answer != "proved"):
                    print("WRONG" if found.is_wrong else found.answer, found.kernel, found.reason)
    for (races, answer), count in sorted(counts.items()):
        print(f"{'races' if races else 'no race':10}{answer:10}{count:6}")
    print(f"not launched{len(chosen) + len(kernels) - counts.total():14}")
    return wrong > 0


if __name__ == "__main__":
    sys.exit(main())
