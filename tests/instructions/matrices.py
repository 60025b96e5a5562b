"""The matrix forms that are held to a GPU's answers; `python3 -m tests.instructions.matrices` prints
the GPU's, as matrices.txt holds them.

Real operands are small whole numbers, so that every order and rounding of a sum gives the same bits.
A form finds its factors in the registers a and b and in shared memory, and its sum in c.
"""

import hashlib
import random
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from tests.e2e.harness import UNRACE

HERE = Path(__file__).parent
THREADS, WORDS = 128, 4096
FILES = {"a": (0, 16), "b": (16, 8), "c": (24, 32)}  # the first word of each, and how many
BITS = {"f64": 64, "f32": 32, "tf32": 32, "s32": 32, "f16": 16, "bf16": 16, "s4": 4, "u4": 4}


@dataclass(frozen=True)
class Form:
    name: str
    code: str
    factors: tuple[str, str] = ("count", "count")  # their types; the second is that of memory too
    sum: str = "count"


def bits(kind: str) -> int:
    return BITS.get(kind, 8)


def vector(file: str, kind: str, elements: int) -> str:
    """The registers of a lane's share of so many elements."""
    count = elements * bits(kind) // 32 // max(bits(kind), 32)
    return f"{{{', '.join(f'{file}{index}' for index in range(count))}}}"


def multiply(opcode: str, shape: tuple[int, int, int], a: str, b: str, c: str) -> Form:
    m, n, k = shape
    own = vector("c", c, m * n)
    code = f"{opcode} {own}, {vector('a', a, m * k)}, {vector('b', b, n * k)}, {own};"
    return Form(opcode, code, (a, b), c)


def spell(shape: tuple[int, int, int]) -> str:
    return "m{}n{}k{}".format(*shape)


def warp_products() -> Iterator[Form]:
    kinds = [
        ("f16", "f16", "f16", (8, 16)),
        ("f16", "f16", "f32", (8, 16)),
        ("bf16", "bf16", "f32", (8, 16)),
        ("tf32", "tf32", "f32", (4, 8)),
        ("f64", "f64", "f64", (4, 8, 16)),
        ("s8", "u8", "s32", (16, 32)),
        ("u4", "s4", "s32", (32, 64)),
        ("e4m3", "e5m2", "f32", (32,)),
    ]
    for a, b, c, depths in kinds:
        shapes = [(16, 8, k) for k in depths] + [(8, 8, depths[0])] * (c in ("f64", "s32"))
        for shape, limit in product(shapes, ("", ".satfinite")[: 1 + (a == "s8")]):
            opcode = f"mma.sync.aligned.{spell(shape)}.row.col{limit}.{c}.{a}.{b}.{c}"
            yield multiply(opcode, shape, a, b, c)


def fragments() -> Iterator[Form]:
    """Each load and store shows which lane holds what; each product starts from loads."""
    shapes = (16, 16, 16), (32, 8, 16), (8, 32, 16)
    kinds = [*product(shapes, ("f16", "bf16", "s8")), ((16, 16, 8), "tf32"), ((8, 8, 4), "f64")]
    for (shape, kind), layout in product(kinds, ("row", "col")):
        m, n, k = shape
        own = {"s8": "s32", "f64": "f64"}.get(
            kind, "f16" if (kind, layout) == ("f16", "col") else "f32"
        )
        manner = f"sync.aligned.{layout}.{spell(shape)}.shared"
        a = vector("a", kind, 512 if kind == "f16" else m * k)
        b = vector("b", kind, 512 if kind == "f16" else n * k)
        c = vector("c", own, m * n)
        loads = f"wmma.load.a.{manner}.{kind} {a}, [%1], 48; wmma.load.b.{manner}.{kind} {b}, [%1+64], 32;"
        store = f"wmma.store.d.{manner}.{own} [own], {c}, 32;"
        yield Form(f"wmma.load.{manner}.{kind}", f"{loads} wmma.load.c.{manner}.{own} {c}, [%1];")
        yield Form(f"wmma.store.{manner}.{kind}", store)
        types = f"{own}.{own}" if kind == "f16" else f"{own}.{kind}.{kind}.{own}"
        opcode = f"wmma.mma.sync.aligned.{layout}.{layout}.{spell(shape)}.{types}"
        yield Form(opcode, f"{loads} {opcode} {c}, {a}, {b}, {c};", (kind, kind), own)


def small_matrices() -> Iterator[Form]:
    for count, turn in product((1, 2, 4), ("", ".trans")):
        manner, own = f"sync.aligned.m8n8.x{count}{turn}.shared.b16", vector("a", "f16", 64 * count)
        yield Form(f"ldmatrix.{manner}", f"ldmatrix.{manner} {own}, [row];")
        yield Form(f"stmatrix.{manner}", f"stmatrix.{manner} [row], {own};")
    yield Form("movmatrix", "movmatrix.sync.aligned.m8n8.trans.b16 a0, a1;")


def group_product(kind: str, own: str, n: int, swizzle: int, held: bool, options: str) -> Form:
    opcode = f"wgmma.mma_async.sync.aligned.m64n{n}k{256 // bits(kind)}.{own}.{kind}.{kind}"
    fields = swizzle << 62 | 64 << 32 | (128 if swizzle else 8) << 16
    skipped = 2 if swizzle in (1, 2) and not options.endswith("1") else 0  # a step along k
    code = (
        f"cvt.u64.u32 left, %1; shr.u64 left, left, 4; add.u64 left, left, {fields + skipped:#x};"
        "add.u64 right, left, 256; wgmma.fence.sync.aligned;"
        f"{opcode} {vector('c', own, 16 * n)}, {'{a0, a1, a2, a3}' if held else 'left'}, right, {options};"
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
    )
    return Form(f"{opcode} {swizzle} {held} {options}", code, (kind, kind), own)


def group_products() -> Iterator[Form]:
    for swizzle, turn in product(range(4), "01"):
        yield group_product("f16", "f32", 64, swizzle, False, f"1, 1, 1, {turn}, {turn}")
    yield group_product("f16", "f16", 24, 1, True, "1, 1, -1, 0")
    yield group_product("bf16", "f32", 8, 0, True, "0, 1, 1, 1")
    for kind in "tf32", "e4m3", "e5m2":
        yield group_product(kind, "f32", 16, 3, kind == "e5m2", "1, -1, 1")
    yield group_product("s8", "s32", 32, 3, False, "1")


FORMS = [*warp_products(), *fragments(), *small_matrices(), *group_products()]


def as_case(number: int, form: Form) -> str:
    """`row` is an address for each lane, and `own` one for each warp."""
    loads, stores = [], []
    for file, (first, count) in FILES.items():
        width = 64 if "f64" in form.name else 32
        loads.append(f".reg .b{width} {file}<32>;")
        for index in range(count * 32 // width):
            place = f"[%0+{4 * first + index * width // 8}]"
            if f"{file}{index}," in form.code.replace("}", ",").replace(";", ","):
                loads.append(f"ld.b{width} {file}{index}, {place};")
                stores.append(f"st.b{width} {place}, {file}{index};")
    places = (
        ".reg .b32 row, own; .reg .b64 left, right; xor.b32 row, %2, 5; mad.lo.u32 row, row, 48, %1;"
        "shr.u32 own, %2, 5; mad.lo.u32 own, own, 4096, %1;"
    )
    return f'FORM({number}, "{{ {" ".join((*loads, places, form.code, *stores))} }}")\n'


def values(kind: str, words: int, dice: random.Random) -> bytes:
    if kind == "count":  # all its halves differ, and so do neighbouring bytes
        return struct.pack(
            f"<{2 * words}H",
            *((index * 514 + index // 128 + 256) % 65536 for index in range(2 * words)),
        )
    if kind[0] in "su":  # sums that overflow are among these
        return b"".join(dice.choice((dice.randbytes(4), b"\0\xff\xff\x7f")) for _ in range(words))
    codes = {"f64": "d", "f16": "e", "e5m2": "e"}.get(kind, "f")
    pool = [struct.pack(f"<{codes}", number)[-bits(kind) // 8 :] for number in range(-3, 4)]
    if kind == "e4m3":
        pool = [bytes([code]) for code in (0, 0x38, 0x40, 0x44, 0xB8, 0xC0, 0xC4)]
    if kind == "tf32":  # with bits that do not count
        pool = [b"\xff\x1f" + whole[2:] for whole in pool if any(whole)]
    return b"".join(dice.choices(pool, k=words * 32 // bits(kind)))


def state_of(form: Form) -> bytes:
    dice = random.Random(form.name)
    files = [
        values(kind, THREADS * count, dice)
        for kind, (_, count) in zip((*form.factors, form.sum), FILES.values())
    ]
    rows = (
        file[thread * len(file) // THREADS :][: len(file) // THREADS]
        for thread in range(THREADS)
        for file in files
    )
    return b"".join(rows) + values(form.factors[1], WORDS, dice)


def results_on(device: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        program, states = Path(folder, "matrices.cu"), Path(folder, "states")
        cases = "".join(as_case(number, form) for number, form in enumerate(FORMS))
        program.write_text((HERE / "matrices.cu").read_text().replace("// The forms.\n", cases))
        states.write_bytes(b"".join(map(state_of, FORMS)))
        target = "--nvcc-flags=-gencode=arch=compute_90a,code=sm_90a"
        words = [UNRACE, "run", "--device", device, target, program, "--", states]
        subprocess.run([str(word) for word in words], check=True, stdout=sys.stderr)
        return condense(states.read_bytes())


def condense(states: bytes) -> str:
    size = len(states) // len(FORMS)
    digests = (
        hashlib.sha256(states[start : start + size]) for start in range(0, len(states), size)
    )
    return "".join(
        f"{form.name}\t{digest.hexdigest()[:16]}\n" for form, digest in zip(FORMS, digests)
    )


if __name__ == "__main__":
    print(results_on("gpu"), end="")
