// Lists the parcels that are late. Each thread looks at one, and claims a slot in the list for it.
#include <algorithm>
#include <cstdio>
#include <vector>

__global__ void late_parcels(const int *days, int *list, int *length)
{
    __shared__ int used;
    if (threadIdx.x == 0)
        used = 0;
    __syncthreads();
    if (days[threadIdx.x] > 5) {
        int slot = used++;
        list[slot] = threadIdx.x;
    }
    __syncthreads();
    if (threadIdx.x == 0)
        *length = used;
}

int main()
{
    const int parcels = 64;
    int *days, *list, *length;
    cudaMallocManaged(&days, parcels * sizeof(int));
    cudaMallocManaged(&list, parcels * sizeof(int));
    cudaMallocManaged(&length, sizeof(int));
    std::vector<int> expected;
    for (int i = 0; i < parcels; i++) {
        days[i] = i * 5 % 9;
        if (days[i] > 5)
            expected.push_back(i);
    }

    late_parcels<<<1, parcels>>>(days, list, length);
    cudaDeviceSynchronize();

    std::vector<int> listed(list, list + *length);
    std::sort(listed.begin(), listed.end());
    printf("%zu listed of %zu late\n", listed.size(), expected.size());
    return listed != expected;
}
