"""Runs every form on a device, and condenses the answers to what gpu.txt holds.

A line there is a form's name, a tab, and a digest of all its results; for an approximate form, a
sample of the results themselves. `python3 -m tests.instructions.answers` prints the GPU's.
"""

import hashlib
import math
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.e2e.harness import UNRACE
from tests.instructions.forms import FORMS, Form
from tests.instructions.operands import CASES, EDGES, column, is_nan, real_value, width

HERE = Path(__file__).parent
SAMPLE = [*range(0, EDGES**2, EDGES + 1), *range(EDGES**2, CASES, 12)]


def declare(name: str, kind: str) -> str:
    return f".reg .{'pred' if kind == 'pred' else f'b{max(width(kind), 16)}'} {name};"


def as_case(number: int, form: Form) -> str:
    """A case of the driver's switch, which moves 64-bit values to and from the form's registers."""
    steps = [declare("d", form.result), declare("t", form.result), ".reg .pred p; .reg .b64 cell;"]
    for index, (name, kind) in enumerate(zip("abce", form.sources), start=1):
        narrow = f"cvt.u{max(width(kind), 16)}.u64 {name}, %{index};"
        steps += [
            declare(name, kind),
            f"setp.ne.u64 {name}, %{index}, 0;" if kind == "pred" else narrow,
        ]
    widen = f"cvt.u64.u{max(width(form.result), 16)} %0, d;"
    steps += ["mov.b64 cell, %5;", form.code]
    steps.append("selp.u64 %0, 1, 0, d;" if form.result == "pred" else widen)
    return f'FORM({number}, "{{ {" ".join(steps)} }}")\n'


def results_on(device: str) -> list[tuple[int, ...]]:
    """For each form, the results of all its cases."""
    layout = struct.Struct(f"<{CASES}Q")
    kinds = [(*form.sources, "b16", "b16", "b16")[:4] for form in FORMS]
    operands = b"".join(
        layout.pack(*column(kind, position)) for row in kinds for position, kind in enumerate(row)
    )
    with tempfile.TemporaryDirectory() as folder:
        program, given, found = (Path(folder, name) for name in ("forms.cu", "in", "out"))
        cases = "".join(as_case(number, form) for number, form in enumerate(FORMS))
        program.write_text((HERE / "driver.cu").read_text().replace("// The forms.\n", cases))
        given.write_bytes(operands)
        words = [UNRACE, "run", "--device", device, program, "--", given, found, len(FORMS), CASES]
        subprocess.run([str(word) for word in words], check=True, stdout=sys.stderr)
        return list(layout.iter_unpack(found.read_bytes()))


def condense(form: Form, results: tuple[int, ...]) -> str:
    if form.is_approximate:
        return " ".join(f"{results[case]:x}" for case in SAMPLE)
    # PTX does not say which NaN a double is, nor what neg, abs or a widening makes of one.
    is_open = form.result == "f64" or form.name.startswith(("neg.", "abs.", "cvt.f32.bf16"))
    if is_open and form.result in ("f16", "f32", "f64"):
        results = tuple(1 if is_nan(form.result, bits) else bits for bits in results)
    return hashlib.sha256(struct.pack(f"<{CASES}Q", *results)).hexdigest()[:16]


def is_close(form: Form, case: int, ours: int, theirs: int) -> bool:
    """Within the error that the PTX manual allows the form."""
    x, y = real_value(form.result, ours), real_value(form.result, theirs)
    operand = real_value(form.sources[0], column(form.sources[0], 0)[case])
    if form.name.startswith(("sin.", "cos.")) and math.isfinite(operand):
        return abs(operand) > 100 * math.pi or abs(x - y) <= 2**-14.7
    is_coarse = form.result == "f16" or form.name.startswith("tanh.")
    relative = 2**-9 if is_coarse else 2**-19 if form.result == "f64" else 2**-21
    absolute = 2**-22 if form.name.startswith("lg2.") else 2**-24 if is_coarse else 2**-148
    both_nan = math.isnan(x) and math.isnan(y)
    return both_nan or math.isclose(x, y, rel_tol=relative, abs_tol=absolute)


def agrees(form: Form, results: tuple[int, ...], recorded: str) -> bool:
    if not form.is_approximate:
        return condense(form, results) == recorded
    pairs = zip(SAMPLE, recorded.split(), strict=True)
    return all(is_close(form, case, results[case], int(word, 16)) for case, word in pairs)


if __name__ == "__main__":
    for each, answers in zip(FORMS, results_on("gpu"), strict=True):
        print(f"{each.name}\t{condense(each, answers)}")
