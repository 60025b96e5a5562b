// Computes the gravitational potential at each body, reading the others a tile at a time.
#include <cmath>
#include <cstdio>

constexpr int TILE = 64;

// A body is x, y and a mass in z. The 1 softens close encounters.
__host__ __device__ float pull(float3 on, float3 from)
{
    float dx = from.x - on.x, dy = from.y - on.y;
    return from.z / sqrtf(dx * dx + dy * dy + 1.0f);
}

__global__ void potentials(const float3 *bodies, int n, float *potential)
{
    __shared__ float3 tile[TILE];
    int i = blockIdx.x * TILE + threadIdx.x;
    float3 me = bodies[i];
    float sum = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        tile[threadIdx.x] = bodies[start + threadIdx.x];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += pull(me, tile[k]);
    }
    potential[i] = -sum;
}

int main()
{
    const int n = 3 * TILE;
    float3 *bodies;
    float *potential;
    cudaMallocManaged(&bodies, n * sizeof(float3));
    cudaMallocManaged(&potential, n * sizeof(float));
    for (int i = 0; i < n; i++)
        bodies[i] = make_float3(i * cosf(i), i * sinf(i), 1 + i % 5);

    potentials<<<n / TILE, TILE>>>(bodies, n, potential);
    bool ok = cudaDeviceSynchronize() == cudaSuccess;

    for (int i = 0; i < n; i++) {
        float expected = 0.0f;
        for (int j = 0; j < n; j++)
            expected -= pull(bodies[i], bodies[j]);
        ok = ok && fabsf(potential[i] - expected) < 1e-3f;
    }
    printf("potential at the centre: %.2f\n", potential[0]);
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
