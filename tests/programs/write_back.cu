// Checks the helpers that the cache repair inserts against serial loops on the host, for odd block
// shapes, for threads and whole warps that have returned, and for few, many and tied offers.
#include <cmath>
#include <cstdio>

#include "engine/repair/support/elect_at.cuh"
#include "engine/repair/support/merge.cuh"
#include "engine/repair/support/score.cuh"
#include "engine/repair/support/search_at.cuh"

const int GROUPS = 5, BLOCKS = 6, MOST_THREADS = 1024;

struct Thread {
    bool present, offers, passes;
    int group, value;
    float key;
};

enum Helper {
    FIRST,
    LARGEST,
    SMALLEST,
    ACCEPTED,
    LARGEST_AT,
    ACCEPTED_AT,
    HELPERS,
};

struct Result {
    bool wins[HELPERS][MOST_THREADS];
    int mergers;
    long long sum;
};

struct Period {
    short tag;
    short value;
};

__global__ void __launch_bounds__(MOST_THREADS) write_back(const Thread *threads, Result *results)
{
    __shared__ float elements[GROUPS];
    const unsigned rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const Thread me = threads[blockIdx.x * MOST_THREADS + rank];
    Result &result = results[blockIdx.x];
    if (!me.present)
        return;

    Period period = {7, (short)me.value};
    auto divides = [&](Period tick) { return me.value % tick.value == 0; };
    float *element = &elements[me.group];
    result.wins[FIRST][rank] = unrace::elect(me.offers, me.passes ? 1 : 0);
    result.wins[LARGEST][rank] = unrace::elect(me.offers, unrace::score(me.key, true));
    result.wins[SMALLEST][rank] = unrace::elect(me.offers, unrace::score(me.value - 9LL, false));
    result.wins[ACCEPTED][rank] = unrace::search(me.offers, period, divides);
    result.wins[LARGEST_AT][rank] =
        unrace::elect_at(element, me.offers, unrace::score((double)me.key, true));
    result.wins[ACCEPTED_AT][rank] =
        unrace::search_at(element, me.offers, period, element, divides);
    for (int round = 0; round < 2; round++) {
        long long sum = me.value;
        if (unrace::merge(sum, [](long long a, long long b) { return a + b; })) {
            result.mergers++;
            result.sum += sum;
        }
    }
}

static unsigned random_below(unsigned limit)
{
    static unsigned state = 1;
    state = state * 1664525u + 1013904223u;
    return (state >> 8) % limit;
}

// Each block has its own pattern of threads that return and threads that offer.
static Thread make_thread(int block, int rank, int size)
{
    const bool present[BLOCKS] = {
        true, true, rank > 0, rank / 32 % 3 == 1, random_below(3) > 0, rank < size - size / 3};
    const bool offers[BLOCKS] = {true, false, random_below(2) == 0, true, random_below(20) == 0,
                                 true};
    int value = 3 * (random_below(40) == 0 ? 1 : 2 + (int)random_below(9));
    float key = random_below(9) == 0 ? NAN : (block % 3 ? -1.0f : 1.0f) * (float)random_below(50);
    int group = block % 2 ? rank * GROUPS / size : (int)random_below(GROUPS);
    return {present[block], offers[block], random_below(60) == 0, group, value, key};
}

static bool all_accept(const Thread *threads, int size, int group, int value)
{
    for (int i = 0; i < size; i++)
        if (threads[i].present && (group < 0 || threads[i].group == group) &&
            threads[i].value % value != 0)
            return false;
    return true;
}

// The thread that should win among those of a group (-1 for all), or -1.
static int expected_winner(Helper helper, const Thread *threads, int size, int group)
{
    int winner = -1;
    double best = 0;
    for (int i = 0; i < size; i++) {
        const Thread &t = threads[i];
        if (!t.present || !t.offers || (group >= 0 && t.group != group))
            continue;
        double score = std::isnan(t.key) ? -1e9 : t.key;
        if (helper == FIRST || helper == SMALLEST)
            score = helper == FIRST ? t.passes : -t.value;
        if (helper == ACCEPTED || helper == ACCEPTED_AT)
            score = all_accept(threads, size, group, t.value);
        if (winner < 0 || score > best) {
            winner = i;
            best = score;
        }
    }
    return winner;
}

static bool elects_rightly(Helper helper, const Thread *threads, int size, const bool *wins)
{
    int winners[GROUPS];
    for (int group = 0; group < GROUPS; group++)
        winners[group] = expected_winner(helper, threads, size, helper >= LARGEST_AT ? group : -1);
    for (int i = 0; i < size; i++)
        if (wins[i] != (winners[threads[i].group] == i))
            return false;
    return true;
}

// A bit for each helper that went wrong.
static int check_block(const Thread *threads, int size, const Result &result)
{
    int wrong = 0, present = 0;
    long long sum = 0;
    for (int i = 0; i < size; i++) {
        if (!threads[i].present)
            continue;
        present = 1;
        sum += threads[i].value;
    }
    for (int helper = 0; helper < HELPERS; helper++)
        wrong |= !elects_rightly((Helper)helper, threads, size, result.wins[helper]) << helper;
    wrong |= (result.mergers != 2 * present || result.sum != 2 * sum) << HELPERS;
    return wrong;
}

int main()
{
    const dim3 shapes[] = {{1}, {31}, {64}, {24, 10}, {7, 5, 3}, {MOST_THREADS}};
    int failures = 0;
    for (dim3 shape : shapes) {
        const int size = shape.x * shape.y * shape.z;
        Thread *threads;
        Result *results;
        cudaMallocManaged(&threads, BLOCKS * MOST_THREADS * sizeof(Thread));
        cudaMallocManaged(&results, BLOCKS * sizeof(Result));
        cudaMemset(results, 0, BLOCKS * sizeof(Result));
        for (int block = 0; block < BLOCKS; block++)
            for (int rank = 0; rank < size; rank++)
                threads[block * MOST_THREADS + rank] = make_thread(block, rank, size);
        write_back<<<BLOCKS, shape>>>(threads, results);
        failures += cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess;
        for (int block = 0; block < BLOCKS; block++)
            if (int wrong = check_block(threads + block * MOST_THREADS, size, results[block])) {
                printf("%d threads, block %d: wrong helpers %#x\n", size, block, wrong);
                failures++;
            }
    }
    puts(failures ? "FAIL" : "PASS");
    return failures != 0;
}
