// Right uses of graphs and cuBLAS, which print what they compute. Steps are left out as in
// hopper.cu.
#include <cstdio>
#include <cstdlib>
#include <cublas_v2.h>
#include <initializer_list>

#define STEP if (omitted != __LINE__)
#define CHECK(call) check(call, __LINE__)

constexpr int N = 256;
static int omitted;
static cudaStream_t trunk, branch;
static cudaEvent_t event;
static cublasHandle_t blas;
static float *a, *b, *c;

__global__ void add(float *target, const float *source, float factor)
{
    target[threadIdx.x] += factor * source[threadIdx.x];
}

static void check(int error, int line)
{
    if (error)
        printf("line %d: %d\n", line, error);
}

// Prints a digest of the three arrays, and fills them anew with small whole numbers.
template <typename T = float> static void show(const char *name)
{
    static T host[N];
    double digest = 0;
    CHECK(cudaDeviceSynchronize());
    for (float *array : {a, b, c}) {
        CHECK(cublasGetVector(N, sizeof(T), array, 1, host, 1));
        for (int index = 0; index < N; index++) {
            digest += (double)host[index] * (index % 61 + (array == c));
            host[index] = (index * index + (array == b) * index) % 7 - 2;
        }
        CHECK(cublasSetMatrix(16, N / 16, sizeof(T), host, 16, array, 16));
    }
    CHECK(cudaDeviceSynchronize());
    if (name)
        printf("%s %.2f\n", name, digest);
}

static void follow(cudaStream_t later, cudaStream_t earlier)
{
    CHECK(cudaEventRecord(event, earlier));
    CHECK(cudaStreamWaitEvent(later, event));
}

static cudaGraph_t capture(float factor)
{
    cudaGraph_t graph;
    float *spare;
    CHECK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
    CHECK(cudaMallocAsync(&spare, N * sizeof(float), trunk));
    CHECK(cudaMemsetAsync(spare, 0, N * sizeof(float), trunk));
    follow(branch, trunk);
    add<<<1, N, 0, trunk>>>(spare, a, factor);
    STEP follow(branch, trunk); // a race
    CHECK(cublasSetStream(blas, branch));
    CHECK(cublasSaxpy(blas, N, &factor, spare, 1, b, 1));
    add<<<1, N, 0, trunk>>>(c, spare, 1);
    STEP follow(trunk, branch); // ends before a branch has joined
    CHECK(cudaFreeAsync(spare, trunk));
    CHECK(cudaStreamEndCapture(trunk, &graph));
    return graph;
}

static void captured()
{
    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiate(&executable, capture(2)));
    add<<<1, N, 0, branch>>>(a, b, 1);
    STEP follow(trunk, branch); // a race in add
    CHECK(cudaGraphLaunch(executable, trunk));
    CHECK(cudaGraphLaunch(executable, branch)); // after the launch before
    STEP follow(trunk, branch);                 // a race in add
    add<<<1, N, 0, trunk>>>(a, b, 1);
    show("captured");
}

static void built()
{
    static float *pinned, seen, pageable[N];
    CHECK(cudaMallocHost(&pinned, N * sizeof(float)));
    float factor = 3;
    void *arguments[] = {&c, &a, &factor};
    const cudaKernelNodeParams launch = {(void *)add, 1, N, 0, arguments};
    const cudaMemsetParams fill = {a, 64, 0x40000000, 4, 5, 3};
    const cudaHostNodeParams look = {[](void *) { seen += pinned[1]; }};
    cudaGraph_t graph, copy;
    cudaGraphNode_t kernel, filling, aside, fetch, host;
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
    CHECK(cudaGraphAddMemsetNode(&filling, graph, nullptr, 0, &fill));
    CHECK(cudaGraphAddMemcpyNode1D(&aside, graph, &filling, 1, pageable, b, sizeof pageable,
                                   cudaMemcpyDefault));
    CHECK(cudaGraphAddMemcpyNode1D(&fetch, graph, &aside, 1, pinned, c, sizeof pageable,
                                   cudaMemcpyDefault));
    CHECK(cudaGraphAddHostNode(&host, graph, nullptr, 0, &look));
    const auto connect = [&](cudaGraphNode_t from, cudaGraphNode_t to) {
#if CUDART_VERSION >= 13000
        CHECK(cudaGraphAddDependencies(graph, &from, &to, nullptr, 1));
#else
        CHECK(cudaGraphAddDependencies(graph, &from, &to, 1));
#endif
    };
    STEP connect(filling, kernel); // a race
    STEP connect(kernel, fetch);   // a race
    STEP connect(fetch, host);     // a race
    cudaGraphExec_t executable;
    cudaGraphExecUpdateResultInfo update;
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphLaunch(executable, trunk));
    factor = 5;
    CHECK(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
    CHECK(cudaGraphLaunch(executable, trunk));
    CHECK(cudaGraphClone(&copy, graph));
    CHECK(cudaGraphExecUpdate(executable, copy, &update));
    CHECK(cudaGraphLaunch(executable, trunk));
    CHECK(cudaGraphAddEmptyNode(&aside, copy, nullptr, 0));
    const int refusal = cudaGraphExecUpdate(executable, copy, &update);
    STEP CHECK(cudaStreamSynchronize(trunk)); // a race
    printf("%d %d %g %g\n", refusal, update.result, seen, pinned[2]);
    show("built");
}

static void streams()
{
    const float one = 1;
    float dot;
    CHECK(cublasSetStream(blas, trunk));
    add<<<1, N, 0, branch>>>(a, b, 1);
    STEP follow(trunk, branch); // a race
    CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, 4, 3, 2, &one, a, 8, b, 8, &one, c, 8));
    add<<<1, 4, 0, branch>>>(c + 4, c + 12, 1); // between its columns
    STEP follow(branch, trunk);                 // a race in add
    add<<<1, 4, 0, branch>>>(c + 8, c + 12, 1);
    CHECK(cublasSscal(blas, N, &one, b, 1));
    STEP CHECK(cublasSdot(blas, 8, b, 1, b, 2, &dot)); // a race in add
    add<<<1, N, 0, branch>>>(b, a, 1);
    show("streams");
}

#define TRY(name, ...)                                                                             \
    CHECK(cublas##name(blas, __VA_ARGS__));                                                        \
    show(#name)

static void routines()
{
    const cublasOperation_t n = CUBLAS_OP_N, t = CUBLAS_OP_T;
    const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER, upper = CUBLAS_FILL_MODE_UPPER;
    const float two = 2, three = 3, zero = 0, *pointers[] = {a, a + 32, b, b + 8, c, c + 64},
                **lists;
    CHECK(cudaMalloc(&lists, sizeof pointers));
    CHECK(cudaMemcpy(lists, pointers, sizeof pointers, cudaMemcpyDefault));
    CHECK(cublasSetStream(blas, 0));
    TRY(Saxpy, 9, &two, a, -2, b, 3);
    TRY(Scopy, 9, a, 1, c, -2);
    TRY(Sswap, 9, a, 2, b, 1);
    TRY(Sgemv, t, 5, 7, &two, a, 6, b, 2, &three, c, 1);
    TRY(Sger, 5, 7, &two, a, 1, b, 3, c, 9);
    TRY(Ssymv, upper, 6, &two, a, 8, b, 1, &zero, c, 1);
    TRY(Strsv, lower, t, CUBLAS_DIAG_UNIT, 4, a, 5, b, 1);
    TRY(Sgemm, t, n, 5, 1, 7, &two, a, 8, b, 9, &three, c, 6);
    TRY(Sgeam, t, n, 5, 6, &two, a, 8, &three, b, 9, c, 6);
    TRY(Ssyrk, lower, t, 5, 3, &two, a, 4, &three, c, 6);
    TRY(Ssymm, CUBLAS_SIDE_RIGHT, lower, 3, 5, &two, a, 6, b, 4, &three, c, 4);
    TRY(Strsm, CUBLAS_SIDE_RIGHT, upper, n, CUBLAS_DIAG_UNIT, 3, 4, &two, a, 5, b, 4);
    TRY(SgemmBatched, n, t, 3, 4, 5, &two, lists, 4, lists + 2, 4, &three, (float **)lists + 4, 3,
        2);
    TRY(SgemmStridedBatched, n, n, 3, 4, 5, &two, a, 4, 20, b, 5, 0, &zero, c, 3, 16, 3);
    TRY(SgemvStridedBatched, n, 3, 4, &two, a, 4, 20, b, 1, 5, &three, c, 2, 16, 3);
    TRY(AxpyEx, 9, &two, CUDA_R_32F, a, CUDA_R_32F, 1, b, CUDA_R_32F, 1, CUDA_R_32F);
    // As halves of these types, the floats are small too.
    TRY(GemmEx, n, n, 8, 8, 8, &two, a, CUDA_R_16BF, 8, b, CUDA_R_16BF, 8, &three, c, CUDA_R_32F, 8,
        CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    TRY(GemmStridedBatchedEx, t, n, 4, 4, 8, &two, a, CUDA_R_16F, 8, 32, b, CUDA_R_16F, 8, 32,
        &zero, c, CUDA_R_32F, 4, 16, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    float norm, sum;
    int largest, smallest;
    CHECK(cublasSnrm2(blas, 20, a, 2, &norm));
    CHECK(cublasSasum(blas, 20, a, 1, &sum));
    CHECK(cublasIsamax(blas, 20, b, 1, &largest));
    CHECK(cublasIsamin(blas, 20, b, 1, &smallest));
    printf("%.3f %g %d %d\n", norm, sum, largest, smallest);
    CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    TRY(Sdot, 20, a, 1, b, 1, c + 3);
    TRY(Sscal, 20, a + 2, c, 1);
    show<double>(nullptr);
    CHECK(cublasDgemm(blas, n, t, 5, 6, 7, (double *)a, (double *)a, 5, (double *)b, 6,
                      (double *)a + 1, (double *)c, 5));
    show<double>("Dgemm");
    STEP return; // does not support cublasStrmm
    CHECK(
        cublasStrmm(blas, CUBLAS_SIDE_LEFT, lower, n, CUBLAS_DIAG_UNIT, 2, 2, a, a, 2, b, 2, c, 2));
}

int main(int count, char **arguments)
{
    omitted = count > 1 ? atoi(arguments[1]) : 0;
    for (float **array : {&a, &b, &c})
        CHECK(cudaMalloc(array, N * sizeof(double)));
    for (float *array : {a, b, c})
        CHECK(cudaMemset(array, 0, N * sizeof(double)));
    CHECK(cudaStreamCreateWithFlags(&trunk, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&branch, cudaStreamNonBlocking));
    CHECK(cudaEventCreate(&event));
    CHECK(cublasCreate(&blas));
    show(nullptr);
    captured();
    built();
    streams();
    routines();
    CHECK(cublasDestroy(blas));
}
