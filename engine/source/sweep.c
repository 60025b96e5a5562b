/* A read that keeps pace with the write stays one distance from it, and that distance decides. A
 * read at any other pace crosses the write, as in a reversal or a transposition, unless a guard
 * holds it to one side. */
#include "engine/source/sweep.h"

#include "engine/model/each.h"
#include "engine/source/pace.h"
#include "engine/source/subscripts.h"
#include "engine/source/uniform.h"

enum {
    UNKNOWN_LENGTH = 2 * SHORTEST_ROW /* what a stride or spacing is taken for, unless constant */
};

typedef struct {
    const Access *write, *read;
    const Node *loop;
    Subscripts written, fetched;
    unsigned dimensions; /* that can be compared */
} Pass;

static Subscripts place_of(const Access *access)
{
    Subscripts place = subscripts_of(access, WIDTH_BLOCK);
    for (unsigned i = 0; i < place.count; i++)
        place.index[i] = pace_loosened(&place.index[i]);
    return place;
}

static Pass pass_of(const Access *write, const Access *read)
{
    Pass pass = {write, read, .written = place_of(write), .fetched = place_of(read)};
    pass.dimensions = subscripts_comparable(&pass.written, &pass.fetched);
    return pass;
}

static Linear distance_in(const Pass *pass, unsigned dimension)
{
    return linear_add(pass->fetched.index[dimension], &pass->written.index[dimension], -1);
}

static bool is_uniform(const Linear *sum)
{
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++)
        if (term_varies_by_thread(term))
            return false;
    return !sum->lost;
}

/* 1 or -1 if all its parts have that sign, taking the atoms to be positive; else 0. */
static int sign_of(const Linear *sum)
{
    bool up = sum->constant > 0, down = sum->constant < 0;
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++) {
        up |= term->factor > 0;
        down |= term->factor < 0;
    }
    return sum->lost ? 0 : up - down;
}

/* How far the read is ahead of the write. */
static Linear lead_in(const Pass *pass, unsigned dimension, const Linear *pace)
{
    const Linear distance = distance_in(pass, dimension);
    return linear_add((Linear){.lost = sign_of(pace) == 0}, &distance, sign_of(pace));
}

static bool stays_ahead(const Pass *pass, const Linear *lead)
{
    g_autoptr(GArray) guards = linear_guards(pass->read->node, WIDTH_BLOCK);
    return linear_lowest(lead, guards, WIDTH_BLOCK) >= 0;
}

/* How far apart two threads' elements are. */
static gint64 spacing_of(const Linear *index)
{
    gint64 widest = 0;
    for (const Term *term = index->terms; term < index->terms + index->count; term++) {
        if (!term_varies_by_thread(term))
            continue;
        gint64 spacing = term_is_rank(term) ? 1 : UNKNOWN_LENGTH;
        const Node *atom = term->node;
        if (!term_is_rank(term) && atom->kind == NODE_NAME && type_is_integer(atom->type) &&
            atom->variable->initialiser != NULL &&
            node_end_id(atom->variable->initialiser) <= atom->id) {
            const Linear start = linear_of(atom->variable->initialiser, WIDTH_BLOCK);
            spacing = is_uniform(&start) ? spacing : spacing_of(&start);
        }
        widest = MIN(MAX(widest, spacing * ABS(term->factor)), LINEAR_UNBOUNDED);
    }
    return widest;
}

/* A write at no steady pace. */

/* Whether it goes back and forth, as `round & 1` and `phase ^= 1` do, and so walks nowhere. */
static bool alternates(const Node *atom)
{
    if (atom->kind == NODE_BINARY) {
        const Node *by = node_child(atom, 1);
        return by->is_constant && ((atom->op == OP_AND && by->constant == 1) ||
                                   (atom->op == OP_REMAINDER && by->constant == 2));
    }
    if (atom->kind != NODE_NAME)
        return false;
    FOR_EACH (const Access, store, atom->variable->accesses)
        if (store->kind != ACCESS_READ && store->operation->op != OP_XOR)
            return false;
    return true;
}

static bool drifts(const Pass *pass, unsigned dimension)
{
    const Linear *written = &pass->written.index[dimension];
    const Linear distance = distance_in(pass, dimension);
    for (const Term *term = written->terms; term < written->terms + written->count; term++)
        if (term->kind == ATOM_VALUE && linear_follows_counter(term->node, pass->loop) &&
            !alternates(term->node) && linear_factor(&distance, term) == 0)
            return !is_uniform(written);
    return false;
}

/* Factorisations and wavefronts, whose guards keep the reads to what is finished. */

static bool is_inner_counter(const Term *term, const Node *loop)
{
    if (term->kind != ATOM_VALUE || term->node->kind != NODE_NAME)
        return false;
    for (const Node *inner = term->node; inner != NULL && inner != loop; inner = inner->parent)
        if (node_is_loop(inner) && linear_follows_counter(term->node, inner))
            return node_contains(loop, inner);
    return false;
}

/* Whether the guard only keeps one of the subscripts within the array. */
static bool is_bound_of(const Linear *guard, const Subscripts *place, const Node *loop)
{
    for (unsigned i = 0; i < place->count; i++) {
        for (int sign = -1; sign <= 1; sign += 2) {
            const Linear rest = linear_add(*guard, &place->index[i], sign);
            const Linear pace = pace_of(&rest, loop);
            bool is_fixed = is_uniform(&rest) && linear_is_zero(&pace);
            for (const Term *term = rest.terms; term < rest.terms + rest.count; term++)
                is_fixed &= !is_inner_counter(term, loop);
            if (is_fixed)
                return true;
        }
    }
    return false;
}

/* Whether it compares the round with a thread or an inner counter, as `t > k` and `j < k` do. */
static bool cuts_triangle(const Linear *guard, const Node *loop)
{
    const Linear pace = pace_of(guard, loop);
    bool compares = false;
    for (const Term *term = guard->terms; term < guard->terms + guard->count; term++) {
        if (term_is_rank(term) || is_inner_counter(term, loop))
            compares = true;
        else if (term_varies_by_thread(term))
            return false;
    }
    return compares && pace_moves(&pace);
}

static bool is_triangular(const Pass *pass)
{
    g_autoptr(GArray) guards = linear_guards(pass->read->node, WIDTH_BLOCK);
    for (const Node *loop = pass->loop; loop != NULL; loop = loop->parent) {
        FOR_EACH_VALUE (const Linear, guard, guards)
            if (node_is_loop(loop) && cuts_triangle(guard, loop) &&
                !is_bound_of(guard, &pass->written, loop) &&
                !is_bound_of(guard, &pass->fetched, loop))
                return true;
    }
    return false;
}

/* A read that keeps pace. */

/* But for an offset that each round works out for the whole block, as a knapsack's weight is. */
static bool keeps_pace(const Pass *pass, unsigned dimension)
{
    const Linear distance = distance_in(pass, dimension);
    Linear gain = {.lost = distance.lost};
    for (const Term *term = distance.terms; term < distance.terms + distance.count; term++) {
        const Linear alone = linear_term(term), part = pace_of(&alone, pass->loop);
        if (!part.lost || term_varies_by_thread(term))
            gain = linear_add(gain, &part, 1);
    }
    return linear_is_zero(&gain);
}

static bool is_multiple(const Linear *sum, gint64 of)
{
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++)
        if (term->factor % of != 0)
            return false;
    return !sum->lost && sum->constant % of == 0;
}

/* Whether the distance is a few elements, or the taps of a filter. */
static bool is_near(const Linear *distance, gint64 stride, const Node *loop)
{
    for (const Term *term = distance->terms; term < distance->terms + distance->count; term++)
        if (!is_inner_counter(term, loop) || !pace_is_short(&(Linear){.constant = term->factor}))
            return false;
    return !distance->lost && 2 * ABS(distance->constant) <= stride;
}

/* Of two walkers, as `*to++ = *from++` has, nothing is known but that they keep their distance. */
static bool has_walker(const Linear *sum, const Node *loop)
{
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++)
        if (term->kind == ATOM_VALUE && term->node->kind == NODE_NAME &&
            linear_follows_counter(term->node, loop))
            return true;
    return false;
}

static Sweep in_pace(const Pass *pass, unsigned dimension, const Linear *pace)
{
    const gint64 spacing = spacing_of(&pass->written.index[dimension]);
    const gint64 stride = linear_is_constant(pace) ? ABS(pace->constant) : UNKNOWN_LENGTH;
    const Linear distance = distance_in(pass, dimension), lead = lead_in(pass, dimension, pace);
    if (spacing == 0)
        return SWEEP_HARMLESS;
    if (spacing > stride && !is_multiple(&distance, spacing))
        return is_triangular(pass) ? SWEEP_UNKNOWN : SWEEP_CHUNKS;
    if (linear_is_constant(&lead) && lead.constant > 0)
        return SWEEP_HARMLESS;
    if (stride <= spacing || stays_ahead(pass, &lead))
        return SWEEP_UNKNOWN;
    if (is_near(&distance, stride, pass->loop))
        return SWEEP_MIXED;
    const bool may_lag = is_uniform(&distance) && sign_of(&lead) <= 0;
    return may_lag || has_walker(&distance, pass->loop) ? SWEEP_BEHIND : SWEEP_UNKNOWN;
}

/* A read at another pace. */

static Sweep of_pass(const Pass *pass)
{
    bool crosses = false, wanders = false;
    for (unsigned i = 0; i < pass->dimensions; i++) {
        const Linear pace = pace_of(&pass->written.index[i], pass->loop);
        const Linear read_pace = pace_of(&pass->fetched.index[i], pass->loop);
        wanders |= pace.lost && drifts(pass, i);
        crosses |= pace.lost && pace_moves(&read_pace) && !is_uniform(&pass->fetched.index[i]);
        if (!pace_moves(&pace))
            continue;
        if (keeps_pace(pass, i))
            return in_pace(pass, i, &pace);
        const Linear lead = lead_in(pass, i, &pace);
        if (stays_ahead(pass, &lead))
            return SWEEP_HARMLESS;
        crosses = true;
    }
    if (crosses && !is_triangular(pass))
        return SWEEP_MIXED;
    return wanders ? SWEEP_UNKNOWN : SWEEP_HARMLESS;
}

Sweep sweep_of(const Access *write, const Access *read)
{
    Pass pass = pass_of(write, read);
    bool is_shared_out = false;
    for (unsigned i = 0; i < pass.dimensions; i++)
        is_shared_out |= !is_uniform(&pass.written.index[i]);
    Sweep worst = SWEEP_HARMLESS;
    for (pass.loop = write->operation; is_shared_out && pass.loop != NULL;
         pass.loop = pass.loop->parent) {
        if (node_is_loop(pass.loop) && node_contains(pass.loop, read->node)) {
            const Sweep sweep = of_pass(&pass);
            worst = MAX(worst, sweep);
        }
    }
    return worst;
}

/* Whether it counts a loop that does the rounds before the last, which stands on its own. */
static bool counts_rounds(const Term *term, const Access *first, const Access *last)
{
    const Linear alone = linear_term(term);
    for (const Node *loop = first->operation; !node_contains(loop, last->operation);
         loop = loop->parent) {
        const Linear pace = node_is_loop(loop) ? pace_of(&alone, loop) : (Linear){0};
        if (pace_moves(&pace) && pace_is_short(&pace))
            return true;
    }
    return false;
}

static bool stays_in_run(const Linear *step, gint64 spacing, const Access *first,
                         const Access *last)
{
    for (const Term *term = step->terms; term < step->terms + step->count; term++)
        if (!counts_rounds(term, first, last))
            return false;
    return !step->lost && ABS(step->constant) < spacing;
}

Sweep sweep_written_out(const Access *const first[2], const Access *const second[2])
{
    const Pass a = pass_of(first[0], first[1]), b = pass_of(second[0], second[1]);
    const unsigned dimensions = MIN(subscripts_comparable(&a.written, &b.written),
                                    subscripts_comparable(&a.fetched, &b.fetched));
    Sweep worst = SWEEP_HARMLESS;
    for (unsigned i = 0; i < dimensions; i++) {
        const Linear pace = linear_add(b.written.index[i], &a.written.index[i], -1);
        const Linear read_pace = linear_add(b.fetched.index[i], &a.fetched.index[i], -1);
        const Linear gain = linear_add(read_pace, &pace, -1), sum = linear_add(read_pace, &pace, 1);
        const Linear axis = linear_add(a.written.index[i], &a.fetched.index[i], 1);
        const bool mirrors =
            linear_is_zero(&sum) && is_uniform(&axis) && !is_uniform(&a.written.index[i]);
        if (!linear_is_zero(&gain) && !mirrors)
            return SWEEP_HARMLESS;
        if (linear_is_zero(&pace))
            continue;
        /* Two elements to a thread are as likely the two colours of a red-black step. */
        const gint64 spacing = spacing_of(&a.written.index[i]);
        const bool in_run = spacing > 2 && stays_in_run(&pace, spacing, a.write, b.write);
        const Sweep sweep = !linear_is_zero(&gain) ? SWEEP_MIXED
                            : in_run               ? SWEEP_CHUNKS
                                                   : SWEEP_UNKNOWN;
        worst = MAX(worst, sweep);
    }
    return worst;
}
