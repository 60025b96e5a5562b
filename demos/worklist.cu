// Breadth-first search of a social graph. Each launch takes one frontier, and grows the next.
#include <algorithm>
#include <cstdio>
#include <queue>
#include <vector>

constexpr int PEOPLE = 2000, FRIENDS = 4, UNREACHED = -1;

struct Worklist {
    int tail;
    int items[PEOPLE];

    __device__ void push(int item)
    {
        items[tail++] = item;
    }
};

__global__ void expand(const int *friends, const Worklist *frontier, Worklist *next, int *distance,
                       int depth)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= frontier->tail)
        return;
    int person = frontier->items[i];
    for (int k = 0; k < FRIENDS; k++) {
        int other = friends[person * FRIENDS + k];
        if (atomicCAS(&distance[other], UNREACHED, depth) == UNREACHED)
            next->push(other);
    }
}

static bool search_on_device(const int *friends, int *distance)
{
    Worklist *frontier, *next;
    cudaMallocManaged(&frontier, sizeof(Worklist));
    cudaMallocManaged(&next, sizeof(Worklist));
    std::fill_n(distance, PEOPLE, UNREACHED);
    distance[0] = 0;
    *frontier = Worklist{1, {0}};
    for (int depth = 1; frontier->tail > 0; depth++) {
        *next = Worklist{};
        expand<<<(frontier->tail + 127) / 128, 128>>>(friends, frontier, next, distance, depth);
        if (cudaDeviceSynchronize() != cudaSuccess)
            return false;
        std::swap(frontier, next);
    }
    return true;
}

static std::vector<int> search_on_host(const int *friends)
{
    std::vector<int> distance(PEOPLE, UNREACHED);
    std::queue<int> waiting;
    distance[0] = 0;
    for (waiting.push(0); !waiting.empty(); waiting.pop()) {
        for (int k = 0; k < FRIENDS; k++) {
            int other = friends[waiting.front() * FRIENDS + k];
            if (distance[other] == UNREACHED) {
                distance[other] = distance[waiting.front()] + 1;
                waiting.push(other);
            }
        }
    }
    return distance;
}

int main()
{
    int *friends, *distance;
    cudaMallocManaged(&friends, PEOPLE * FRIENDS * sizeof(int));
    cudaMallocManaged(&distance, PEOPLE * sizeof(int));
    for (unsigned i = 0; i < PEOPLE * FRIENDS; i++)
        friends[i] = ((i + 1) * 2654435761u >> 12) % PEOPLE;

    bool ok = search_on_device(friends, distance);

    printf("reached %d of %d people, in at most %d steps\n",
           PEOPLE - int(std::count(distance, distance + PEOPLE, UNREACHED)), PEOPLE,
           *std::max_element(distance, distance + PEOPLE));
    ok = ok && std::vector<int>(distance, distance + PEOPLE) == search_on_host(friends);
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
