// Measures the energy of each frame of a recording: the sum of its squared samples.
#include <cmath>
#include <cstdio>

__global__ void frame_energy(const float *samples, int frame_length, float *energies)
{
    __shared__ float energy;
    const float *frame = samples + blockIdx.x * frame_length;
    if (threadIdx.x == 0)
        energy = 0.0f;
    __syncthreads();
    for (int i = threadIdx.x; i < frame_length; i += blockDim.x)
        energy += frame[i] * frame[i];
    __syncthreads();
    if (threadIdx.x == 0)
        energies[blockIdx.x] = energy;
}

int main()
{
    const int frames = 3, length = 1000;
    float *samples, *energies;
    cudaMallocManaged(&samples, frames * length * sizeof(float));
    cudaMallocManaged(&energies, frames * sizeof(float));
    for (int i = 0; i < frames * length; i++)
        samples[i] = (1 + i / length) * sinf(i * float(M_PI) / 25);

    frame_energy<<<frames, 128>>>(samples, length, energies);
    bool ok = cudaDeviceSynchronize() == cudaSuccess;

    // Over whole periods, a sine of amplitude a has a mean square of a * a / 2.
    for (int frame = 0; frame < frames; frame++) {
        float amplitude = 1 + frame;
        printf("frame %d: %.0f\n", frame, energies[frame]);
        ok = ok && fabsf(energies[frame] - length * amplitude * amplitude / 2) < 0.5f;
    }
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
