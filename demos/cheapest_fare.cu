// Finds the cheapest fare on each route, and the flight that has it.
#include <algorithm>
#include <cmath>
#include <cstdio>

struct Booking {
    double fare;
    int flight;
};

__global__ void cheapest_fare(const double *fares, int flights, Booking *bookings)
{
    __shared__ Booking best;
    if (threadIdx.x == 0)
        best = Booking{INFINITY, -1};
    __syncthreads();
    for (int flight = threadIdx.x; flight < flights; flight += blockDim.x) {
        double fare = fares[blockIdx.x * flights + flight];
        if (fare < best.fare) {
            best.fare = fare;
            best.flight = flight;
        }
    }
    __syncthreads();
    if (threadIdx.x == 0)
        bookings[blockIdx.x] = best;
}

int main()
{
    const int routes = 4, flights = 300;
    double *fares;
    Booking *bookings;
    cudaMallocManaged(&fares, routes * flights * sizeof(double));
    cudaMallocManaged(&bookings, routes * sizeof(Booking));
    for (int i = 0; i < routes * flights; i++)
        fares[i] = 49.0 + (i * 7919 + 3301) % 40009 / 100.0;

    cheapest_fare<<<routes, 96>>>(fares, flights, bookings);
    bool ok = cudaDeviceSynchronize() == cudaSuccess;

    for (int route = 0; route < routes; route++) {
        const double *first = fares + route * flights;
        const double *lowest = std::min_element(first, first + flights);
        Booking booking = bookings[route];
        printf("route %d: flight %d at %.2f\n", route, booking.flight, booking.fare);
        ok = ok && booking.fare == *lowest && booking.flight == lowest - first;
    }
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
