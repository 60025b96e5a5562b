"""Races in the rest of CUDA C++: classes, vector types, halves and cooperative groups."""

from tests.generator.kernel import INT, WIDE, Draft, Expect, Inputs, Number, Written
from tests.generator.layout import BARRIER, Nest, Statement, under
from tests.generator.orders import barriers, per_tile

GROUPS = "#include <cooperative_groups.h>"
HALVES = "#include <cuda_fp16.h>"


def summing(d: Draft, declaration: str, clear: str, add: list[Statement], read: str) -> Written:
    """A kernel in which `add` adds each thread's `x` to what `read` gives."""
    start = [f"__shared__ {declaration};", *under(f"{d.t} == 0", [clear]), BARRIER]
    body = [*start, f"{d.type.name} x = in[id];", *add, BARRIER, f"out[id] = {read};"]
    return body, d.exactly(per_tile(lambda xs: [sum(xs)] * len(xs)))


def sum_in_class(d: Draft) -> Written:
    """The sum is reached through operators, accessors, wrappers and other parts of C++."""
    T, C = d.begin(WIDE), f"Sum_{d.name}"
    d.expect = Expect.SAFE
    members, add = d.pick(
        (f"__device__ void operator+=({T} x) {{ value += x; }}", "v += x;"),
        (
            f"__device__ {C} &add({T} x) {{ this->value += x; return *this; }}",
            "v.add(x - 1).add(1);",
        ),
        (f"__device__ {T} &get() {{ return value; }}", "v.get() += x;"),
        (f"__device__ {T} &operator[](int) {{ return value; }}", "v[0] = v[0] + x;"),
        (f"__device__ {C} operator+({T} x) const {{ return {{value + x}}; }}", "v = v + x;"),
        (
            f"__device__ {T} get() const {{ return value; }} __device__ void set({T} x) {{ value = x; }}",
            "v.set(v.get() + x);",
        ),
        (f"static __device__ void add({C} *s, {T} x) {{ s->value += x; }}", f"{C}::add(&v, x);"),
        ("", f"struct {{ {T} *to; }} view = {{&v.value}}; *view.to += x;"),
        ("", "auto &[value] = v; value += x;"),
        ("", f"{T} parts[] = {{x - 2, 2}}; for (auto part : parts) v.value += part;"),
        ("", "[](auto &to, auto from) { to += from; }(v.value, x);"),
        ("", f"volatile {T} *p = &v.value; *p = *p + x;"),
        ("", "if constexpr (sizeof x == 4) v.value += x; else v.value = x + v.value;"),
        ("", f"{C} old = v; old.value += x; v = old;"),
    )
    d.outside.append(Nest(f"struct {C}", [f"{T} value;", *[members] * bool(members)], ";"))
    return summing(d, f"{C} v", "v.value = 0;", [add], "v.value")


def sum_in_vector(d: Draft) -> Written:
    d.begin([INT])
    d.expect, kind = Expect.SAFE, d.pick("int2", "float2", "double2", "longlong2")
    add = d.pick(
        "v.x += x - 1; v.y++;",
        f"v = make_{kind}(v.x + x - 1, v.y + 1);",
        f"{kind} old = v; old.x += x - 1; old.y += 1; v = old;",
        "if (x % 2) v.x += x; else v.y += x;",
        "(&v.x)[x & 1] += x;",
    )
    return summing(d, f"{kind} v", f"v = make_{kind}(0, 0);", [add], "v.x + v.y")


def sum_of_halves(d: Draft) -> Written:
    """The sums stay below 2048, where a half still holds every integer."""
    d.begin([INT])
    d.inputs, d.expect = Inputs(1, 7, 1), Expect.SAFE
    d.outside.append(HALVES)
    add = d.pick(
        "v += __int2half_rn(x);",
        "v = __hadd(v, __int2half_rn(x));",
        "v = __float2half(__half2float(v) + x);",
    )
    return summing(d, "__half v", "v = __float2half(0);", [add], "__half2int_rn(v)")


def group_exchange(d: Draft) -> Written:
    """The members of a block or a tile exchange values, in a function that takes the group."""
    T = d.begin(WIDE, dimensions=1)
    d.shapes, width = [(32, 1, 1), (64, 1, 1), (128, 1, 1)], d.pick(0, 8, 16, 32)
    d.outside.append(GROUPS)
    group = "cooperative_groups::this_thread_block()"
    kind = "cooperative_groups::thread_block"
    if width:
        group = f"cooperative_groups::tiled_partition<{width}>({group})"
        kind = f"{kind}_tile<{width}>"
    filled, used = (["g.sync();"] * len(wait) for wait in barriers(d, 2))
    steps: list[Statement] = ["s[g.thread_rank()] = x;", *filled]
    steps += ["x += s[g.size() - 1 - g.thread_rank()];", *used]
    rounds = Nest("for (int round = 0; round < 2; round++)", steps)
    header = d.pick(
        f"__device__ {T} fold_{d.name}({kind} g",
        f"template <class G> __device__ {T} fold_{d.name}(G &g",
    )
    d.outside.append(Nest(f"{header}, {T} *s, {T} x)", [rounds, "return x;"]))
    s = d.shared_array(d.unique("work", "room"))

    def result(xs: list[Number]) -> list[Number]:
        return [2 * (x + xs[k ^ (width or len(xs)) - 1]) for k, x in enumerate(xs)]

    call = f"out[id] = fold_{d.name}(g, {s} + {d.t} - g.thread_rank(), in[id]);"
    return [f"auto g = {group};", call], d.exactly(per_tile(result))


def exchange_in_class(d: Draft) -> Written:
    """A buffer that is wrapped, swapped with its twin, or filled by a library call."""
    T = d.begin(WIDE)
    t, size, (wait,), C = d.t, d.size, barriers(d, 1), f"Tile_{d.name}"
    if d.expect is Expect.REPAIR:
        d.expect = Expect.SAFE
    access = f"__device__ {T} &operator()(int k) {{ return cells[k]; }}"
    d.outside.append(Nest(f"struct {C}", [f"{T} *cells;", access], ";"))
    other = f"{size} - 1 - {t}"
    write, read = d.pick(
        (f"{C} tile{{s}}; tile({t}) = in[id];", f"out[id] = tile({other});"),
        (f"memcpy(&s[{t}], &in[id], sizeof *s);", f"memcpy(&out[id], &s[{other}], sizeof *s);"),
        (
            f"{T} *from = s + 256, *to = s; to[{t}] = in[id];",
            f"from = to; out[id] = from[{other}];",
        ),
        (f"{T} *p = s; p += {t}; *p++ = in[id];", f"out[id] = p[(int){size} - 2 - 2 * (int){t}];"),
        (f"s[{t}] = in[id];", f"switch (n % 2) {{ case 1: default: out[id] = s[{other}]; }}"),
        (f"s[{t}] = in[id];", f"for (int k = {other}; k >= 0; k = -1) out[id] = s[k];"),
        (f"s[{t}] = in[id];", f"if ({T} got = s[{other}]; got != 0) out[id] = got;"),
    )
    return [f"__shared__ {T} s[512];", write, *wait, read], d.exactly(per_tile(lambda xs: xs[::-1]))


FAMILIES = {
    sum_in_class: 5,
    sum_in_vector: 2,
    sum_of_halves: 1,
    group_exchange: 2,
    exchange_in_class: 3,
}
