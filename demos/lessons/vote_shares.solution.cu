// Works out each district's share of all the votes. Each thread takes one district.
#include <cstdio>

__global__ void vote_shares(int *votes, int *total, float *shares)
{
    int district = blockIdx.x * blockDim.x + threadIdx.x;
    int count = votes[district];
    votes[district] = 0; // ready for the next election
    atomicAdd(total, count);
    shares[district] = count;
}

__global__ void divide(const int *total, float *shares)
{
    shares[blockIdx.x * blockDim.x + threadIdx.x] /= *total;
}

int main()
{
    const int blocks = 4, threads = 32, districts = blocks * threads;
    int *votes, *total;
    float *shares;
    cudaMallocManaged(&votes, districts * sizeof(int));
    cudaMallocManaged(&total, sizeof(int));
    cudaMallocManaged(&shares, districts * sizeof(float));
    *total = 0;
    for (int i = 0; i < districts; i++)
        votes[i] = 500 + i * 37 % 400;

    vote_shares<<<blocks, threads>>>(votes, total, shares);
    divide<<<blocks, threads>>>(total, shares);
    cudaDeviceSynchronize();

    double sum = 0;
    for (int i = 0; i < districts; i++)
        sum += shares[i];
    printf("the shares add up to %.3f\n", sum);
    return !(sum > 0.999 && sum < 1.001);
}
