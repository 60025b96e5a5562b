"""Kernels that order their threads by locks, flags, counters and waits, and those that need the
rarer atomics. Each is written correctly first; then some of its steps are left out or weakened."""

import itertools

from tests.generator.kernel import INT, WIDE, Draft, Expect, Fit, Inputs, Number, Trial, Written
from tests.generator.layout import BARRIER, Nest, Statement, under

FENCE = "__threadfence();"
PROXY_FENCE = 'asm volatile("fence.proxy.async.shared::cta;" ::: "memory");'


def steps(d: Draft, *needed: str, weaker: dict[str, str] | None = None) -> list[list[Statement]]:
    """What stands in the place of each statement. Now and then none is missing."""
    weaker = {FENCE: "__threadfence_block();", **(weaker or {})}
    missing = d.rng.sample(range(len(needed)), min(d.pick(0, 1, 1, 1, 1, 2), len(needed)))
    if not missing:
        d.expect = Expect.CLEAN
    places: list[list[Statement]] = [[step] for step in needed]
    for place in missing:
        step = needed[place]
        places[place] = [weaker[step]] if step in weaker and d.chance(0.4) else []
    return places


def between_blocks(d: Draft) -> None:
    d.opens = lambda trial: trial.blocks > 1 and trial.size > 32


def ptx(code: str, *operands: str) -> str:
    return f'asm volatile("{code}" :: {", ".join(operands)} : "memory");'


def shared(lvalue: str) -> str:
    return f'"r"((unsigned)__cvta_generic_to_shared(&{lvalue}))'


def lock(d: Draft) -> Written:
    """Some threads of each block add to bins under a lock for each."""
    d.begin(WIDE)
    between_blocks(d)
    bins, (taken, given) = d.pick(1, 2), steps(d, FENCE, FENCE)
    index = f"id / 16 % {bins}" if bins > 1 else "0"
    take = d.pick(f"atomicCAS(&at[{index}], 0, 1)", f"atomicExch(&at[{index}], 1)")
    work = [*taken, f"out[{index}] += in[id];", *given, f"atomicExch(&at[{index}], 0);"]
    code: list[Statement] = [f"while ({take} != 0) {{}}", *work]
    if d.chance(0.5):
        attempt = under(f"{take} == 0", [*work, "done = true;"])
        code = ["bool done = false;", Nest("while (!done)", attempt)]

    def model(trial: Trial) -> dict[int, Number]:
        return {b: sum(trial.data[16 * b :: 16 * bins]) for b in range(bins)}

    return under("id % 16 == 0", code), d.exactly(model)


def last_block(d: Draft) -> Written:
    """Every thread leaves a value, and the block that reports last adds up the columns."""
    T = d.begin(WIDE)
    between_blocks(d)
    t, size, last = d.t, d.size, d.unique("is_last", "finishes")
    stored, given, taken = steps(d, BARRIER, FENCE, FENCE)
    ticket = d.pick("atomicAdd(at, 1)", "atomicInc((unsigned *)at, gridDim.x)")
    column = Nest("for (int b = 0; b < gridDim.x; b++)", [f"sum += out[256 + b * {size} + {t}];"])
    finish: list[Statement] = [*taken, f"{T} sum = 0;", column, f"out[{t}] = sum;"]
    body: list[Statement] = [f"__shared__ bool {last};", "out[256 + id] = in[id];", *stored]
    body += [*under(f"{t} == 0", [*given, f"{last} = {ticket} == gridDim.x - 1;"]), BARRIER]
    body += d.pick(under(last, finish), [*under(f"!{last}", ["return;"]), *finish])

    def model(trial: Trial) -> dict[int, Number]:
        sums = {t: sum(trial.data[t :: trial.size]) for t in range(trial.size)}
        return sums | dict(enumerate(trial.data, 256))

    return body, d.exactly(model)


def chain(d: Draft) -> Written:
    """Each block waits for the flag of the one before it, and adds to its result."""
    T = d.begin(WIDE)
    between_blocks(d)
    taken, given = steps(d, FENCE, FENCE)
    poll, signal = d.pick(
        ("atomicAdd(&at[blockIdx.x - 1], 0)", "atomicExch(&at[blockIdx.x], 1);"),
        ("((volatile int *)at)[blockIdx.x - 1]", "((volatile int *)at)[blockIdx.x] = 1;"),
    )
    wait = [f"while ({poll} == 0) {{}}", *taken, "sum += out[blockIdx.x - 1];"]
    code = [f"{T} sum = in[id];", *under("blockIdx.x > 0", wait), "out[blockIdx.x] = sum;"]
    return under(f"{d.t} == 0", [*code, *given, signal]), d.exactly(
        lambda trial: dict(enumerate(itertools.accumulate(trial.data[:: trial.size])))
    )


def streaming(d: Draft) -> tuple[int, str]:
    """Each block of 64 goes through all the whole tiles. Returns the stages, and their array."""
    d.begin([INT], 1)
    d.shapes, d.fit, d.needs_hopper = [(64, 1, 1)], Fit.ANY, True
    d.opens = lambda trial: trial.n >= 6 * 64
    stages, tile = d.pick(2, 2, 3, 4), d.unique("tile", "ring")
    d.opening.append(f"__shared__ __align__(128) int {tile}[{stages}][64];")
    d.opening.append("const int tiles = n / 64;")
    return stages, tile


def weighted(trial: Trial) -> dict[int, Number]:
    return {
        thread: sum((k + 1) * trial.data[k * 64 + 63 - thread % 64] for k in range(trial.n // 64))
        for thread in range(trial.threads)
    }


def copy_pipeline(d: Draft) -> Written:
    """Copies run some tiles ahead. Where the last rounds commit nothing, a wait may leave none."""
    (stages, tile), t, in_ptx = streaming(d), d.t, d.chance(0.5)
    always_commits = d.chance(0.7)
    depth = (stages - 1) * always_commits

    def wait(count: int) -> str:
        code = ptx(f"cp.async.wait_group {count};")
        return code if in_ptx else f"__pipeline_wait_prior({count});"

    def fetch(k: str) -> list[Statement]:
        target, source = f"{tile}[({k}) % {stages}][{t}]", f"&in[({k}) * 64 + {t}]"
        copy, commit = f"__pipeline_memcpy_async(&{target}, {source}, 4);", "__pipeline_commit();"
        if in_ptx:
            copy = ptx("cp.async.ca.shared.global [%0], [%1], 4;", shared(target), f'"l"({source})')
            commit = ptx("cp.async.commit_group;")
        if always_commits:
            return [*under(f"{k} < tiles", [copy]), commit]
        return under(f"{k} < tiles", [copy, commit])

    d.outside += ["#include <cuda_pipeline_primitives.h>"] * (not in_ptx)
    weaker = {wait(depth): wait(stages)}
    waited, full, empty = steps(d, wait(depth), BARRIER, BARRIER, weaker=weaker)
    use = [*waited, *full, f"sum += (k + 1) * {tile}[k % {stages}][63 - {t}];", *empty]
    return [
        "int sum = 0;",
        Nest(f"for (int k = 0; k < {stages - 1}; k++)", fetch("k")),
        Nest("for (int k = 0; k < tiles; k++)", [*fetch(f"k + {stages - 1}"), *use]),
        "out[id] = sum;",
    ], d.exactly(weighted)


def bulk_loads(d: Draft) -> Written:
    """One thread loads a tile ahead, and the stages come back by barrier objects too."""
    (stages, tile), t = streaming(d), d.t

    def wait(barriers: str, k: str) -> str:
        code = "{ .reg .pred p; L: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra L; }"
        return ptx(code, shared(f"{barriers}[({k}) % {stages}]"), f'"r"(({k}) / {stages} % 2)')

    def fetch(k: str) -> list[Statement]:
        full = shared(f"full[({k}) % {stages}]")
        copy = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
        copy += " [%0], [%1], 256, [%2];"
        return [
            ptx("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;", full),
            ptx(copy, shared(f"{tile}[({k}) % {stages}][0]"), f'"l"(in + ({k}) * 64)', full),
        ]

    waited, fenced = steps(d, wait("full", "k"), PROXY_FENCE)
    starts: list[Statement] = [
        ptx("mbarrier.init.shared.b64 [%0], 1;", shared(f"full[{t}]")),
        ptx("mbarrier.init.shared.b64 [%0], 64;", shared(f"empty[{t}]")),
        PROXY_FENCE,
    ]
    ahead = [*under(f"k + 1 >= {stages}", [wait("empty", f"k + 1 - {stages}")]), *fetch("k + 1")]
    use = [*waited, f"sum += (k + 1) * {tile}[k % {stages}][63 - {t}];", *fenced]
    use.append(ptx("mbarrier.arrive.shared.b64 _, [%0];", shared(f"empty[k % {stages}]")))
    step = [*under(f"{t} == 0 && k + 1 < tiles", ahead), *use]
    return [
        f"__shared__ unsigned long long full[{stages}], empty[{stages}];",
        *under(f"{t} < {stages}", starts),
        BARRIER,
        "int sum = 0;",
        *under(f"{t} == 0 && tiles > 0", fetch("0")),
        Nest("for (int k = 0; k < tiles; k++)", step),
        "out[id] = sum;",
    ], d.exactly(weighted)


def bulk_stores(d: Draft) -> Written:
    """The first block fills a stage, and one thread sends it on its way."""
    (stages, tile), t = streaming(d), d.t
    drain, spare = (ptx(f"cp.async.bulk.wait_group.read {count};") for count in (0, stages - 1))
    waited, empty, fenced, full, ended = steps(d, spare, BARRIER, PROXY_FENCE, BARRIER, drain)
    stage = f"{tile}[k % {stages}]"
    code = "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;"
    send: list[Statement] = [ptx(code, '"l"(out + k * 64)', shared(f"{stage}[0]"))]
    send.append(ptx("cp.async.bulk.commit_group;"))
    fill = [*waited, *empty, f"{stage}[63 - {t}] = in[k * 64 + {t}];", *fenced, *full]
    return [
        *under("blockIdx.x > 0", ["return;"]),
        Nest("for (int k = 0; k < tiles; k++)", [*fill, *under(f"{t} == 0", send)]),
        *ended,
    ], d.exactly(lambda trial: {i ^ 63: trial.data[i] for i in range(trial.n // 64 * 64)})


def equal_stores(d: Draft) -> Written:
    """Threads of all blocks mark the bins that they meet, or store what belongs to a bin."""
    T = d.begin()
    d.inputs, d.fit = Inputs(1, 20, 1), Fit.RAGGED
    value, slope = d.pick(("3", 0), ("i + 3", 1))
    mark = d.reach("out[bin]", T, lambda v: [f"{v} = {value};"], "i")
    body = under("id < n", ["const int bin = (int)in[id], i = bin;", *mark])
    return body, d.exactly(lambda trial: {int(x): slope * x + 3 for x in trial.data})


def half_bins(d: Draft) -> Written:
    """A histogram in 16-bit floats, whose counts stay exact."""
    d.begin([INT])
    d.inputs, t, bins = Inputs(0, 8, 1), d.t, d.unique("bins", "votes")
    header, half = d.pick(("fp16", "__half"), ("bf16", "__nv_bfloat16"))
    d.outside.append(f"#include <cuda_{header}.h>")
    d.suits = lambda trial: trial.size >= 8
    ways = "{0} += {1}(1);", "{0} = {0} + {1}(1.0f);", "{0} = __hadd({0}, {1}(1.0f));"
    way = d.pick(*ways)
    count = d.reach(f"{bins}[x]", half, lambda v: [way.format(v, half)])

    def model(trial: Trial) -> dict[int, Number]:
        tiles = enumerate(tile for _, tile in trial.tiles())
        return {8 * block + x: tile.count(x) for block, tile in tiles for x in range(8)}

    return [
        f"__shared__ {half} {bins}[8];",
        *under(f"{t} < 8", [f"{bins}[{t}] = {half}(0);"]),
        BARRIER,
        "const int x = in[id];",
        *count,
        BARRIER,
        *under(f"{t} < 8", [f"out[8 * blockIdx.x + {t}] = (int)(float){bins}[{t}];"]),
    ], d.exactly(model)


FAMILIES = dict.fromkeys(
    (lock, last_block, chain, copy_pipeline, bulk_loads, bulk_stores, equal_stores, half_bins), 2
)
