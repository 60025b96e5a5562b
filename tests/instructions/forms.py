"""The instruction forms that are held to a GPU's answers.

A form is a piece of PTX that sets the register d from a, b, c and e. It may also use p, a
predicate; t, a register like d; and cell, the address of eight bytes of the thread's own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

SIGNED = ("s16", "s32", "s64")
INTEGERS = ("u16", "u32", "u64", *SIGNED)
WORDS = ("u32", "s32", "u64", "s64")
BITS = ("b16", "b32", "b64")
HALVES = ("f16", "f16x2")
BRAINS = ("bf16", "bf16x2")
ROUNDINGS = ("rn", "rz", "rm", "rp")
ORDERED = ("eq", "ne", "lt", "le", "gt", "ge")
UNORDERED = (*(f"{name}u" for name in ORDERED), "num", "nan")
FTZ = ("", ".ftz")


@dataclass(frozen=True)
class Form:
    name: str
    code: str
    result: str
    sources: tuple[str, ...]  # their types; "count" is a u32 that is mostly small

    @property
    def is_approximate(self) -> bool:
        return ".approx" in self.name or ".full" in self.name


def plain(opcode: str, result: str, *sources: str) -> Form:
    return Form(opcode, f"{opcode} d, {', '.join('abce'[:len(sources)])};", result, sources)


def alike(opcode: str, kind: str, count: int) -> Form:
    return plain(f"{opcode}.{kind}", kind, *[kind] * count)


def integer_arithmetic() -> Iterator[Form]:
    binary = ("add", "sub", "mul.lo", "mul.hi", "div", "rem", "min", "max")
    yield from (alike(name, kind, 2) for name, kind in product(binary, INTEGERS))
    yield from (alike(n, kind, 3) for n, kind in product(("mad.lo", "mad.hi", "sad"), INTEGERS))
    yield from (alike(name, kind, 1) for name, kind in product(("abs", "neg"), SIGNED))
    yield from (alike("add.sat", "s32", 2), alike("sub.sat", "s32", 2))
    yield alike("mad.hi.sat", "s32", 3)
    for kind, wide in ("u16", "u32"), ("s16", "s32"), ("u32", "u64"), ("s32", "s64"):
        yield plain(f"mul.wide.{kind}", wide, kind, kind)
        yield plain(f"mad.wide.{kind}", wide, kind, kind, wide)
    for half, kind in product(("lo", "hi"), WORDS[:2]):
        yield from (alike(f"mul24.{half}", kind, 2), alike(f"mad24.{half}", kind, 3))
    for parts, summed in product("24", ("", ".add")):
        yield plain(f"vabsdiff{parts}.u32.u32.u32{summed}", "u32", "u32", "u32", "u32")
    for name, left, right in product(("dp4a", "dp2a.lo", "dp2a.hi"), WORDS[:2], WORDS[:2]):
        yield plain(f"{name}.{left}.{right}", "u32", left, right, "u32")


def carries() -> Iterator[Form]:
    chains = {
        "addc": "add.cc.# t, a, b; addc.cc.# t, b, c; addc.# d, t, a;",
        "subc": "sub.cc.# t, a, b; subc.cc.# t, b, c; subc.# d, t, a;",
        "madc": "mad.lo.cc.# t, a, b, c; madc.hi.cc.# t, a, b, t; madc.lo.# d, a, c, t;",
    }
    for (name, code), kind in product(chains.items(), WORDS):
        yield Form(f"{name}.{kind}", code.replace("#", kind), kind, (kind,) * 3)


def bit_operations() -> Iterator[Form]:
    yield from (alike(n, kind, 2) for n, kind in product(("and", "or", "xor"), (*BITS, "pred")))
    yield from (alike(name, kind, 1) for name, kind in product(("not", "cnot"), BITS))
    yield from (plain(f"shl.{kind}", kind, kind, "count") for kind in BITS)
    yield from (plain(f"shr.{kind}", kind, kind, "count") for kind in INTEGERS)
    for kind in BITS[1:]:
        yield from (plain(f"{name}.{kind}", "u32", kind) for name in ("popc", "clz"))
        yield alike("brev", kind, 1)
        yield plain(f"bfi.{kind}", kind, kind, kind, "position", "position")
    for kind in WORDS:
        yield from (plain(f"{name}.{kind}", "u32", kind) for name in ("bfind", "bfind.shiftamt"))
        yield plain(f"bfe.{kind}", kind, kind, "position", "position")
    for mode in "wrap", "clamp":
        yield from (plain(f"shf.{side}.{mode}.b32", "b32", "b32", "b32", "count") for side in "lr")
        yield plain(f"bmsk.{mode}.b32", "b32", "count", "count")
        yield from (plain(f"szext.{mode}.{kind}", kind, kind, "count") for kind in WORDS[:2])
    for mode in "", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16":
        yield plain(f"prmt.b32{mode}", "b32", "b32", "b32", "b32")
    yield Form("lop3.b32", "lop3.b32 d, a, b, c, 0xB4;", "b32", ("b32",) * 3)
    code = "and.b32 b, b, 31; rem.s32 c, c, 9; fns.b32 d, a, b, c;"
    yield Form("fns.b32", code, "b32", ("b32", "u32", "s32"))
    yield Form("mov.pack", "mov.b64 d, {a, b, c, e};", "b64", ("b16",) * 4)
    yield Form("mov.unpack", "mov.b64 {t, d}, a;", "b32", ("b64",))


def real_arithmetic() -> Iterator[Form]:
    counts = {"add": 2, "sub": 2, "mul": 2, "fma": 3, "div": 2, "rcp": 1, "sqrt": 1}
    for (name, count), rounding in product(counts.items(), ROUNDINGS):
        yield alike(f"{name}.{rounding}", "f64", count)
        yield from (alike(f"{name}.{rounding}{ftz}", "f32", count) for ftz in FTZ)
    for name, kind in product(("add", "sub", "mul", "fma"), ("f32", *HALVES)):
        yield alike(f"{name}.rn.sat", kind, counts[name])
        if kind != "f32":
            yield from (alike(f"{name}.rn{ftz}", kind, counts[name]) for ftz in FTZ)
    yield from (alike("fma.rn", kind, 3) for kind in BRAINS)
    yield from (alike("fma.rn.relu", kind, 3) for kind in (*HALVES, *BRAINS))
    for name, count in ("min", 2), ("max", 2), ("neg", 1), ("abs", 1):
        yield from (alike(name, kind, count) for kind in ("f32", "f64", *HALVES, *BRAINS))
        yield from (alike(f"{name}.ftz", kind, count) for kind in ("f32", "f16"))
    yield from (alike(f"{n}.NaN", k, 2) for n, k in product(("min", "max"), ("f32", "f16", "bf16")))
    classes = ("finite", "infinite", "number", "notanumber", "normal", "subnormal")
    for kind in "f32", "f64":
        yield alike("copysign", kind, 2)
        yield from (plain(f"testp.{name}.{kind}", "pred", kind) for name in classes)


def approximations() -> Iterator[Form]:
    for name, ftz in product(("rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2"), FTZ):
        yield alike(f"{name}.approx{ftz}", "f32", 1)
    yield from (alike(f"div.{n}{ftz}", "f32", 2) for n, ftz in product(("approx", "full"), FTZ))
    yield from (alike("tanh.approx", kind, 1) for kind in ("f32", "f16"))
    yield from (alike("ex2.approx", "f16", 1), alike("rsqrt.approx", "f64", 1))
    yield from (alike(f"{name}.approx.ftz", "f64", 1) for name in ("rcp", "rsqrt"))


def stored(opcode: str, result: str, kind: str) -> Form:
    """Through memory, since ptxas 13.0 widens the 1.0 of a `set` to the integer 1."""
    width = "b16" if result == "f16" else "b32"
    code = f"{opcode} t, a, b; st.volatile.{width} [cell], t; ld.volatile.{width} d, [cell];"
    return Form(opcode, code, result, (kind, kind))


def comparisons() -> Iterator[Form]:
    for test, kind in product(ORDERED, INTEGERS):
        yield plain(f"setp.{test}.{kind}", "pred", kind, kind)
    for test, kind in product((*ORDERED, *UNORDERED), ("f16", "f32", "ftz.f32", "f64")):
        yield plain(f"setp.{test}.{kind}", "pred", kind[-3:], kind[-3:])
    for combination in "and", "or", "xor":
        name = f"setp.lt.{combination}.s32"
        yield Form(name, f"{name} p|d, a, b, !c;", "pred", ("s32", "s32", "pred"))
    yield Form("setp.lt.f16x2", "setp.lt.f16x2 p|d, a, b;", "pred", ("f16x2",) * 2)
    for result, kind in product(("u32", "f32"), ("s32", "f32", "f64")):
        yield stored(f"set.le.{result}.{kind}", result, kind)
    for result, kind in ("f16", "f16"), ("u32", "f16x2"), ("f16x2", "f16x2"):
        yield stored(f"set.gtu.{result}.{kind}", result, kind)
    yield from (plain(f"selp.{kind}", kind, kind, kind, "pred") for kind in BITS)
    yield from (plain(f"slct.b32.{kind}", "b32", "b32", "b32", kind) for kind in ("s32", "f32"))


def conversions() -> Iterator[Form]:
    integers, reals = ("u8", "s8", *INTEGERS), ("f16", "f32", "f64")
    for result, kind in product(integers, integers):
        yield plain(f"cvt.{result}.{kind}", result, kind)
    for result, kind in product(("u8", "s8", "u16", "s16"), ("s32", "u32", "s64")):
        yield plain(f"cvt.sat.{result}.{kind}", result, kind)
    for rounding, integer, real in product(ROUNDINGS, INTEGERS, reals):
        yield plain(f"cvt.{rounding}i.{integer}.{real}", integer, real)
        yield plain(f"cvt.{rounding}.{real}.{integer}", real, integer)
    for rounding in ROUNDINGS:
        yield from (plain(f"cvt.{rounding}i.{kind}.{kind}", kind, kind) for kind in reals)
        yield plain(f"cvt.{rounding}i.ftz.s32.f32", "s32", "f32")
        for result, kind in ("f16", "f32"), ("f16", "f64"), ("f32", "f64"):
            yield plain(f"cvt.{rounding}.{result}.{kind}", result, kind)
    for result, kind in ("f32", "f16"), ("f64", "f16"), ("f64", "f32"), ("f32", "bf16"):
        yield plain(f"cvt.{result}.{kind}", result, kind)
    yield from (plain("cvt.ftz.f64.f32", "f64", "f32"), plain("cvt.sat.f32.f32", "f32", "f32"))
    for rounding in "rn", "rz", "rn.relu":
        yield plain(f"cvt.{rounding}.bf16.f32", "bf16", "f32")
        for result in "f16x2", "bf16x2":
            yield plain(f"cvt.{rounding}.{result}.f32", result, "f32", "f32")
    yield plain("cvt.pack.sat.s16.s32", "b32", "s32", "s32")
    yield plain("cvt.pack.sat.u8.s32.b32", "b32", "s32", "s32", "b32")


def atomic(name: str, kind: str, *operands: str) -> Form:
    width = {"f16": "b16", "f16x2": "b32"}.get(kind, f"b{kind[1:]}")
    update = f"atom.{name}.{kind} t, [cell], {', '.join(operands)};"
    code = f"st.{width} [cell], a; {update} ld.volatile.{width} d, [cell];"
    return Form(f"atom.{name}.{kind}", code, kind, (kind,) * (1 + len(operands)))


def atomics() -> Iterator[Form]:
    yield from (atomic("add", kind, "b") for kind in ("u32", "s32", "u64", "f32", "f64"))
    yield from (atomic("add.noftz", kind, "b") for kind in HALVES)
    yield from (atomic(name, kind, "b") for name, kind in product(("min", "max"), WORDS))
    yield from (atomic(name, "u32", "b") for name in ("inc", "dec"))
    yield from (atomic(n, kind, "b") for n, kind in product(("and", "or", "xor", "exch"), BITS[1:]))
    yield from (atomic("cas", kind, "b", "c") for kind in BITS)


def collective(opcode: str, operands: str, result: str, *sources: str) -> Form:
    return Form(f"{opcode} {operands}", f"{opcode} {operands}, -1;", result, sources)


def collectives() -> Iterator[Form]:
    for mode, limits in product(("up", "down", "bfly", "idx"), ("0", "31", "0x1800", "0x181f")):
        opcode = f"shfl.sync.{mode}.b32"
        yield collective(opcode, f"d, a, b, {limits}", "b32", "b32", "count")
        yield collective(opcode, f"a|d, a, b, {limits}", "pred", "b32", "count")
    yield from (collective(f"vote.sync.{n}.pred", "d, a", "pred", "pred") for n in ("all", "any"))
    yield collective("vote.sync.uni.pred", "d, !a", "pred", "pred")
    yield collective("vote.sync.ballot.b32", "d, a", "b32", "pred")
    for name, kind in product(("any", "all"), BITS[1:]):
        yield collective(f"match.{name}.sync.{kind}", "d, a", "b32", kind)
    for name, kind in product(("add", "min", "max"), WORDS[:2]):
        yield collective(f"redux.sync.{name}.{kind}", "d, a", kind, kind)
    yield from (collective(f"redux.sync.{n}.b32", "d, a", "b32", "b32") for n in ("and", "xor"))


FORMS = [
    *integer_arithmetic(),
    *carries(),
    *bit_operations(),
    *real_arithmetic(),
    *approximations(),
    *comparisons(),
    *conversions(),
    *atomics(),
    *collectives(),
]
