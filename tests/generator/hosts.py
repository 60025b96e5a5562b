"""Kernels whose race is between blocks or launches, so that the way they are launched matters.

A second kernel is named after the first, as `k17_more`.
"""

from tests.generator.kernel import WIDE, Draft, Expect, Number, Trial, Written
from tests.generator.layout import BARRIER, Nest, Statement
from tests.generator.signals import between_blocks, steps

LAUNCH = "KERNEL<<<blocks, block>>>(in, n, out, at);"


def mirrored(trial: Trial) -> dict[int, Number]:
    """The inputs, at 1024; and the same the other way round."""
    return dict(enumerate(reversed(trial.data))) | dict(enumerate(trial.data, 1024))


def add_producer(d: Draft, first: list[Statement]) -> str:
    T, name = d.type.name, f"{d.name}_more"
    body = [*first, *d.opening, "out[1024 + id] = in[id];"]
    d.outside.append(Nest(f"__global__ void {name}(const {T} *in, {T} *out)", body))
    return name


def grid_barrier(d: Draft) -> Written:
    """In each round of a cooperative launch, a thread takes the value of one far away."""
    T = d.begin(WIDE)
    between_blocks(d)
    d.outside.append("#include <cooperative_groups.h>")
    sync = "grid.sync();"
    full, empty = steps(d, sync, sync, weaker={sync: BARRIER})
    d.host = [
        "void *arguments[] = {&in, &n, &out, &at};",
        "cudaLaunchCooperativeKernel((void *)KERNEL, blocks, block, arguments);",
    ]
    step = ["out[1024 + id] = x;", *full, "x = out[1024 + n - 1 - id];", *empty]
    return [
        "cooperative_groups::grid_group grid = cooperative_groups::this_grid();",
        f"{T} x = in[id];",
        Nest("for (int round = 0; round < 3; round++)", step),
        "out[id] = x;",
    ], d.exactly(mirrored)


def two_streams(d: Draft) -> Written:
    """A kernel or a copy in one stream makes what a kernel in another uses."""
    d.begin(WIDE)
    make = f"{add_producer(d, [])}<<<blocks, block, 0, first>>>(in, out);"
    if d.chance(0.4):
        make = "cudaMemcpyAsync(out + 1024, in, n * sizeof *in, cudaMemcpyDeviceToDevice, first);"
    record, wait = "cudaEventRecord(made, first);", "cudaStreamWaitEvent(second, made);"
    use = "KERNEL<<<blocks, block, 0, second>>>(in, n, out, at);"
    d.host = [
        "cudaStream_t first, second;",
        "cudaEvent_t made;",
        "cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);",
        "cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);",
        "cudaEventCreate(&made);",
        "cudaDeviceSynchronize();",
    ]
    right = [make, record, wait, use]
    way = d.pick(right, [make, use], [make, record, use], [record, make, wait, use], [make, LAUNCH])
    d.host += way
    d.expect = Expect.CLEAN if way == right else Expect.REPAIR
    return ["out[id] = out[1024 + n - 1 - id];"], d.exactly(mirrored)


def dependent_launch(d: Draft) -> Written:
    """The kernel may start before the one ahead of it has ended."""
    T = d.begin(WIDE)
    d.needs_hopper = True
    producer = add_producer(d, ["cudaTriggerProgrammaticLaunchCompletion();"] * d.pick(0, 1, 1))
    d.host = [
        f"{producer}<<<blocks, block>>>(in, out);",
        "cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};",
        "early.val.programmaticStreamSerializationAllowed = 1;",
        "cudaLaunchConfig_t config = {blocks, block, 0, 0, &early, 1};",
        "cudaLaunchKernelEx(&config, KERNEL, in, n, out, at);",
    ]
    (wait,) = steps(d, "cudaGridDependencySynchronize();")
    use = [f"const {T} x = out[1024 + n - 1 - id];", "out[id] = x;"]
    return [*wait, *use], d.exactly(mirrored)


def second_kernel(d: Draft) -> Written:
    """Blocks use what other blocks have made, which the user says is meant."""
    T, made = d.begin(WIDE), d.unique("made", "staged")
    between_blocks(d)
    d.outside.append(f"__device__ {T} {made}[1024];")
    d.host, d.flags = [LAUNCH], ["--confirm", made]
    use = f"out[id] = {made}[n - 1 - id];"
    return [f"{made}[id] = in[id];", *[BARRIER] * d.pick(0, 1), use], d.exactly(
        lambda trial: dict(enumerate(reversed(trial.data)))
    )


def copy_to_read(d: Draft) -> Written:
    """A stencil works in place across blocks; the user says that the old values count."""
    T, field, reach = d.begin(WIDE), d.unique("field", "level"), d.pick(1, 5, 40)
    between_blocks(d)
    step = f"{field}[id] = {field}[(id + {reach}) % n] + {field}[(id + n - 1) % n];"
    header = f"__global__ void {d.name}_more({T} *{field}, int n)"
    d.outside.append(Nest(header, [*d.opening, step]))
    d.flags = ["--confirm", field]
    d.host = [
        f"{T} *field;",
        "cudaMalloc(&field, n * sizeof *in);",
        "cudaMemcpy(field, in, n * sizeof *in, cudaMemcpyDeviceToDevice);",
        f"{d.name}_more<<<blocks, block>>>(field, n);",
        "KERNEL<<<blocks, block>>>(field, n, out, at);",
    ]

    def model(trial: Trial) -> dict[int, Number]:
        data, n = trial.data, trial.n
        return {i: data[(i + reach) % n] + data[(i + n - 1) % n] for i in range(n)}

    return ["out[id] = in[id];"], d.exactly(model)


FAMILIES = dict.fromkeys(
    (grid_barrier, two_streams, dependent_launch, second_kernel, copy_to_read), 2
)
