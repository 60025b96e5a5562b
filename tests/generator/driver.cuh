// Launches generated kernels. With no argument, the program makes each kernel's first launch and
// says nothing. Given names, it makes all the launches of those kernels and prints their results.
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>

struct Launch {
    int blocks, x, y, z, n;
    unsigned seed;
};

enum {
    LAUNCHES = 3,
    ROOM = 2048,
};

template <typename T> struct Trials {
    const char *name;
    int low, span;
    T step;
    Launch launches[LAUNCHES];
    int done;
    dim3 block;
    int blocks, n;
    T *in, *out;
    int *at;

    // Reports the last launch, and prepares the next one if there is one.
    bool next(int argc, char **argv)
    {
        int wanted = argc == 1;
        for (int i = 1; i < argc; i++)
            wanted += strcmp(argv[i], name) == 0 ? LAUNCHES : 0;
        if (done > 0)
            finish(argc > 1);
        if (done == wanted)
            return false;
        prepare(launches[done++]);
        return true;
    }

    void prepare(Launch launch)
    {
        blocks = launch.blocks, block = dim3(launch.x, launch.y, launch.z), n = launch.n;
        static T host[ROOM];
        for (int i = 0; i < n; i++) {
            launch.seed = launch.seed * 1664525u + 1013904223u;
            host[i] = T(low + int(launch.seed >> 8) % span) * step;
        }
        cudaMalloc(&in, n * sizeof(T));
        cudaMalloc(&out, ROOM * sizeof(T));
        cudaMalloc(&at, ROOM * sizeof(int));
        cudaMemcpy(in, host, n * sizeof(T), cudaMemcpyHostToDevice);
        cudaMemset(out, 0, ROOM * sizeof(T));
        cudaMemset(at, 0, ROOM * sizeof(int));
    }

    template <typename U> void print(const U *device)
    {
        static U host[ROOM];
        cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
        printf(" |");
        for (int i = 0; i < ROOM; i++) {
            if (host[i] != 0 && U(0.5) != 0)
                printf(" %d=%a", i, double(host[i]));
            else if (host[i] != 0)
                printf(" %d=%lld", i, (long long)host[i]);
        }
    }

    void finish(bool report)
    {
        if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) {
            cudaDeviceReset(); // after a failed assert, so that the other kernels still run
            return;
        }
        if (report) {
            printf("result %s %d", name, done - 1);
            print(out);
            print(at);
            puts("");
        }
        cudaFree(in);
        cudaFree(out);
        cudaFree(at);
    }
};
