// Seats parties, in any order, for as long as the hall has room for them.
#include <cstdio>

__global__ void seat_booking(const int *parties, int *free_seats, bool *seated)
{
    int party = blockIdx.x * blockDim.x + threadIdx.x;
    int size = parties[party];
    if (*free_seats >= size) {
        *free_seats -= size;
        seated[party] = true;
    }
}

int main()
{
    const int n = 128, capacity = 250;
    int *parties, *free_seats;
    bool *seated;
    cudaMallocManaged(&parties, n * sizeof(int));
    cudaMallocManaged(&free_seats, sizeof(int));
    cudaMallocManaged(&seated, n * sizeof(bool));
    *free_seats = capacity;
    for (int i = 0; i < n; i++) {
        parties[i] = 1 + i * 5 % 7;
        seated[i] = false;
    }

    seat_booking<<<n / 64, 64>>>(parties, free_seats, seated);
    bool ok = cudaDeviceSynchronize() == cudaSuccess;

    int guests = 0;
    for (int i = 0; i < n; i++) {
        guests += seated[i] ? parties[i] : 0;
        ok = ok && (seated[i] || parties[i] > *free_seats);
    }
    printf("%d guests in %d seats\n", guests, capacity);
    ok = ok && *free_seats >= 0 && guests + *free_seats == capacity;
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
