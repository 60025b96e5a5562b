"""Prints, as a Markdown table, what `fix` makes of each racy case with some strategies or all."""

from tests.e2e.harness import ASKS, RACES, SUCCESS, UNRACE, run
from tests.sweeps.test_cases import Case, read_index

ALLOWED = ["barrier", "barrier,atomic", "cache,stage,barrier,atomic"]
ANSWERS = {SUCCESS: "repaired", RACES: "refused", ASKS: "asks"}


def answer(case: Case, strategies: str) -> str:
    done = run([UNRACE, "fix", "--device", "cpu", "--strategy", strategies, case.path])
    return ANSWERS.get(done.returncode, "no verdict")


def main() -> None:
    groups: dict[tuple[str, ...], list[str]] = {}
    for case in read_index():
        if case.expect != "clean":
            answers = tuple(answer(case, strategies) for strategies in ALLOWED)
            groups.setdefault(answers, []).append(case.name)
    print("| Cases | Count | " + " | ".join(f"`{strategies}`" for strategies in ALLOWED) + " |")
    print("|---" * (len(ALLOWED) + 2) + "|")
    for answers, names in sorted(groups.items(), reverse=True):
        print(f"| {', '.join(names)} | {len(names)} | {' | '.join(answers)} |")


if __name__ == "__main__":
    main()
