// Finds the high score of a class. Each thread holds one student's score.
#include <algorithm>
#include <cassert>
#include <cstdio>

__global__ void high_score(const int *scores, int *result)
{
    __shared__ int best;
    int score = scores[threadIdx.x];
    best = score;
    __syncthreads();
    if (threadIdx.x == 0)
        *result = best;
}

int main()
{
    const int students = 64;
    int *scores, *result;
    cudaMallocManaged(&scores, students * sizeof(int));
    cudaMallocManaged(&result, sizeof(int));
    for (int i = 0; i < students; i++)
        scores[i] = 30 + (i * 37 + 52) % 67;

    high_score<<<1, students>>>(scores, result);
    cudaDeviceSynchronize();

    int expected = *std::max_element(scores, scores + students);
    printf("high score %d, expected %d\n", *result, expected);
    return *result != expected;
}
