// Settles each team's meeting: everyone proposes an hour, and all must be free at the one chosen.
#include <cassert>
#include <cstdio>

struct Person {
    int favourite_hour;
    unsigned busy_hours; // a bit for each hour of the day
};

__global__ void meeting_hour(const Person *people, int *meetings)
{
    __shared__ int hour;
    Person me = people[blockIdx.x * blockDim.x + threadIdx.x];
    hour = me.favourite_hour;
    __syncthreads();
    assert((me.busy_hours >> hour & 1) == 0);
    if (threadIdx.x == 0)
        meetings[blockIdx.x] = hour;
}

int main()
{
    const int teams = 3, members = 40;
    const int free_hours[teams] = {11, 14, 10};
    Person *people;
    int *meetings;
    cudaMallocManaged(&people, teams * members * sizeof(Person));
    cudaMallocManaged(&meetings, teams * sizeof(int));
    for (int i = 0; i < teams * members; i++) {
        people[i].favourite_hour = 8 + i * 4 % 9;
        people[i].busy_hours = 1u << (8 + (i * 4 + 1) % 9) & ~(1u << free_hours[i / members]);
    }

    meeting_hour<<<teams, members>>>(people, meetings);
    bool ok = cudaDeviceSynchronize() == cudaSuccess;

    for (int team = 0; ok && team < teams; team++) {
        printf("team %d meets at %d:00\n", team, meetings[team]);
        ok = meetings[team] == free_hours[team];
    }
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
