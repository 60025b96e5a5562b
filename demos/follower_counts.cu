// Counts each account's followers, from a list of who follows whom.
#include <cstdio>
#include <vector>

struct Follow {
    int from, to;
};

__global__ void follower_counts(const Follow *follows, int n, int *followers)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        followers[follows[i].to]++;
}

int main()
{
    const int accounts = 100, n = 2000;
    Follow *follows;
    int *followers;
    cudaMallocManaged(&follows, n * sizeof(Follow));
    cudaMallocManaged(&followers, accounts * sizeof(int));
    std::vector<int> expected(accounts);
    for (int i = 0; i < n; i++) {
        follows[i] = Follow{i % accounts, i * i / 7 % accounts};
        expected[follows[i].to]++;
    }
    cudaMemset(followers, 0, accounts * sizeof(int));

    follower_counts<<<4, 128>>>(follows, n, followers);
    bool ok = cudaDeviceSynchronize() == cudaSuccess;

    printf("account 0 has %d followers\n", followers[0]);
    ok = ok && std::vector<int>(followers, followers + accounts) == expected;
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
