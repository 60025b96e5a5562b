// No launch races with itself. The argument chooses what else the program does, and it refuses to
// be simulated whole.
#include <cstdlib>
#include <string>

__global__ void fill(int *a)
{
    a[threadIdx.x] = 1;
}

__global__ void bump(int *a)
{
    a[0] += 1;
}

__global__ void fetch(cudaTextureObject_t texture, int *a)
{
    a[threadIdx.x] = tex1Dfetch<int>(texture, threadIdx.x);
}

__global__ void last_block(int *a)
{
    a[1 + blockIdx.x] = 1;
    __threadfence();
    if (atomicAdd(a, 1) % gridDim.x == gridDim.x - 1) {
        __threadfence();
        a[1 + gridDim.x] = a[1] + a[2];
    }
}

int main(int, char **words)
{
    if (getenv("UNRACE_SIM_RECORDS"))
        return 1;
    const std::string what = words[1];
    int *a, *b;
    cudaStream_t first, second;
    cudaEvent_t done;
    cudaMalloc(&a, 1024);
    what == "managed" ? cudaMallocManaged(&b, 1024) : cudaMalloc(&b, 1024);
    cudaMemset(a, 0, 1024);
    cudaStreamCreate(&first);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    cudaEventCreate(&done);
    cudaDeviceSynchronize();

    const bool is_graph = what.rfind("graph", 0) == 0;
    if (is_graph) {
        cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
        cudaEventRecord(done, first);
        cudaStreamWaitEvent(second, done);
    }
    fill<<<1, 32, 0, first>>>(a);
    fill<<<1, 32, 0, second>>>(b);
    if (what != "unordered" && what != "graph-unordered")
        cudaEventRecord(done, first);
    cudaStreamWaitEvent(second, done);
    bump<<<1, what == "graph-racy" ? 64 : 1, 0, second>>>(a);
    if (is_graph) {
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        cudaGraphExecUpdateResultInfo result;
        cudaEventRecord(done, second);
        cudaStreamWaitEvent(first, done);
        cudaStreamEndCapture(first, &graph);
        cudaGraphInstantiate(&executable, graph, 0);
        if (what == "graph-updated")
            cudaGraphExecUpdate(executable, graph, &result);
        cudaGraphDestroy(graph);
        cudaGraphLaunch(executable, first);
        cudaGraphLaunch(executable, first);
    }
    int sum = 0;
    if (what != "early-copy")
        cudaDeviceSynchronize();
    cudaMemcpy(&sum, a, sizeof sum, cudaMemcpyDeviceToHost);

    if (what == "texture") {
        cudaResourceDesc resource = {cudaResourceTypeLinear};
        resource.res.linear = {a, cudaCreateChannelDesc<int>(), 1024};
        cudaTextureDesc manner = {};
        cudaTextureObject_t texture;
        cudaCreateTextureObject(&texture, &resource, &manner, nullptr);
        fetch<<<1, 32>>>(texture, b);
    }
    for (int round = 0; what == "many-fences" && round < 70; round++)
        last_block<<<2, 1>>>(a);
    if (what == "no-end")
        _Exit(0);
    return cudaDeviceSynchronize() != cudaSuccess || sum < 1;
}
