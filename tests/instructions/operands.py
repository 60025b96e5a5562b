"""The operands of a form: every pair of its types' edge values, then seeded random ones."""

import functools
import math
import random
import struct

CASES = 1024
EDGES = 26

# Exponent and fraction bits.
REALS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}


def width(kind: str) -> int:
    if kind in ("pred", "count", "position"):
        return 1 if kind == "pred" else 32
    return 32 if kind.endswith("x2") else int(kind.lstrip("bfsu"))


def real_value(kind: str, bits: int) -> float:
    code = {"f16": "<e", "f32": "<f", "f64": "<d"}[kind]
    return float(struct.unpack(code, bits.to_bytes(width(kind) // 8, "little"))[0])


def real_edges(kind: str) -> list[int]:
    exponent, fraction = REALS[kind]
    unit, infinity = 1 << fraction, (1 << exponent) - 1 << fraction
    one, sign = (1 << exponent - 1) - 1 << fraction, 1 << exponent + fraction
    two_and_a_half, huge = one + unit + unit // 4, min(one + 31 * unit, infinity - unit)
    magnitudes = [0, 1, unit - 1, unit, one - unit, one - 1, one, one + 1, two_and_a_half, huge]
    magnitudes += [infinity - 1, infinity, infinity + unit // 2]
    return [magnitude | negative for magnitude in magnitudes for negative in (0, sign)]


def edges(kind: str) -> list[int]:
    if kind in REALS:
        return real_edges(kind)
    if kind.endswith("x2"):
        halves = real_edges(kind[:-2])
        return [low | halves[index * 7 % EDGES] << 16 for index, low in enumerate(halves)]
    if kind in ("count", "position"):
        large = [256, 257, 1 << 31, (1 << 32) - 1] if kind == "count" else [3, 5, 6, 9]
        return [
            0,
            1,
            2,
            4,
            7,
            8,
            12,
            15,
            16,
            17,
            20,
            24,
            30,
            31,
            32,
            33,
            48,
            62,
            63,
            64,
            65,
            255,
            *large,
        ]
    top = 1 << width(kind) - 1
    magnitudes = [0, 1, 2, 3, 127, 128, 255, 1 << 15, 1 << 16, 1 << 23, (1 << 24) + 1, top - 1]
    numbers = [*magnitudes, top, *(~magnitude for magnitude in magnitudes), top + 1]
    return [number % (2 * top) for number in numbers]


def draw(kind: str, source: random.Random) -> int:
    bits = source.getrandbits(width(kind))
    if kind.endswith("x2"):
        return draw(kind[:-2], source) << 16 | draw(kind[:-2], source)
    if kind in ("count", "position"):
        return bits % 70
    if source.getrandbits(2) == 0:
        return bits
    if kind not in REALS:
        return bits >> source.getrandbits(6) % width(kind)
    # Near one, where sums cancel and conversions keep a fraction.
    exponent, fraction = REALS[kind]
    field = (1 << exponent - 1) - 8 + source.getrandbits(4)
    return bits & ~((1 << exponent) - 1 << fraction) | field << fraction


@functools.cache
def column(kind: str, position: int) -> tuple[int, ...]:
    """The values of the operand at this position, for all cases."""
    values, source = edges(kind), random.Random(f"{kind} {position}")
    picks = [
        (case, case // EDGES, case + case // EDGES * 3, case * 5 // 7) for case in range(EDGES**2)
    ]
    fixed = [values[pick[position] % EDGES] for pick in picks]
    return (*fixed, *(draw(kind, source) for _ in range(CASES - len(fixed))))


def is_nan(kind: str, bits: int) -> bool:
    return math.isnan(real_value(kind, bits))
