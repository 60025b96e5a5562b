/* Runs a launch with all that it launches in turn.
 *
 * A child grid runs when its parent has ended, and each stream of children runs to its end before
 * the next, which is one of the orders that CUDA allows. A tail launch comes after all else that
 * its parent led to, so it simply is the next in its parent's own stream. */
#include "engine/sim/children.h"
#include "engine/model/each.h"
#include "engine/report/sentences/simulator.h"
#include "engine/sim/grid.h"
#include "engine/sim/report.h"
#include "engine/sim/state.h"

enum {
    MAX_GENERATIONS = 4096
};

typedef struct {
    Device *device;
    Grid *parent; /* NULL in a stream of the host */
    unsigned generation;
    GQueue jobs; /* Job: those that are still to run */
    Work *done;
} Queue;

static Ending run_queue(Queue *queue);

static int compare_streams(const void *left, const void *right)
{
    const uint64_t a = (*(Job *const *)left)->stream, b = (*(Job *const *)right)->stream;
    return (a > b) - (a < b);
}

/* Takes the parent's children, and leaves its tail launches at the head of its own queue. */
static Ending run_children(Queue *own, Grid *parent)
{
    GPtrArray *children = parent->children;
    g_ptr_array_sort(children, compare_streams);
    while (children->len > 0 && ((Job *)children->pdata[children->len - 1])->stream == TAIL_STREAM)
        g_queue_push_head(&own->jobs, g_ptr_array_steal_index(children, children->len - 1));
    g_autoptr(Work) beside = work_new(STANDING_BESIDE);
    Ending ending = ENDING_WELL;
    for (unsigned index = 0; index < children->len && ending != ENDING_GAVE_UP;) {
        g_autoptr(Work) done = work_new(STANDING_BEFORE);
        Queue queue = {own->device, parent, own->generation + 1, G_QUEUE_INIT, done};
        const uint64_t stream = ((Job *)children->pdata[index])->stream;
        while (index < children->len && ((Job *)children->pdata[index])->stream == stream)
            g_queue_push_tail(&queue.jobs, children->pdata[index++]);
        const Ending theirs = run_queue(&queue);
        ending = MAX(ending, theirs);
        g_clear_pointer(&parent->known_to_child, clock_unref);
        work_join(done, beside);
    }
    work_join(beside, own->done);
    return ending;
}

static Ending run_family(Queue *queue, const Job *job)
{
    if (queue->generation > MAX_GENERATIONS) {
        report_host_fault(queue->device->report, FAULT_LIMIT, NULL, queue->parent->name,
                          SAY_SIM_NESTED_TOO_DEEP, queue->parent->name, MAX_GENERATIONS);
        return ENDING_GAVE_UP;
    }
    if (queue->parent)
        clock_learn(&queue->parent->known_to_child, job->known);
    g_autoptr(Grid) grid = grid_new(queue->device, job);
    grid_run(grid);
    grid->work->standing = STANDING_PARENT;
    grid->work->grid = grid;
    const Ending theirs = grid->ending == ENDING_GAVE_UP ? ENDING_WELL : run_children(queue, grid);
    work_join(grid->work, queue->done);
    return MAX(grid->ending, theirs);
}

static Ending run_queue(Queue *queue)
{
    Ending ending = ENDING_WELL;
    while (queue->jobs.length > 0 && ending != ENDING_GAVE_UP) {
        g_autoptr(Job) job = g_queue_pop_head(&queue->jobs);
        const Ending own = run_family(queue, job);
        ending = MAX(ending, own);
    }
    return ending;
}

Ending job_run(Device *device, Job *job, Work *queued)
{
    Queue queue = {device, .jobs = G_QUEUE_INIT, .done = queued};
    g_queue_push_tail(&queue.jobs, job);
    return run_queue(&queue);
}
