/* The pool of marks, and what keeps it small in a large launch. */
#include "engine/sim/race/marks.h"

#include <stdlib.h>

#include "engine/model/each.h"

Shadow *shadow_new(void)
{
    Shadow *shadow = g_new0(Shadow, 1);
    shadow->pool = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(Mark)), 1);
    shadow->crowded = g_ptr_array_new();
    shadow->pages = g_hash_table_new(NULL, NULL);
    shadow->tidy_at = ROOMY_MARKS + 1;
    return shadow;
}

void shadow_free(Shadow *shadow)
{
    g_clear_pointer(&shadow->spills, g_hash_table_unref);
    g_array_unref(shadow->pool);
    g_ptr_array_unref(shadow->crowded);
    g_hash_table_unref(shadow->pages);
    g_free(shadow);
}

void shadow_forget(Memory *memory)
{
    g_autoptr(GPtrArray) regions = memory_list(memory);
    FOR_EACH (Region, region, regions)
        g_clear_pointer(&region->shadow, free);
}

void marks_add(Shadow *shadow, Mark *head, Mark mark, const Region *region)
{
    uint32_t index = shadow->first_free;
    if (index) {
        shadow->first_free = marks_at(shadow, index)->next;
    } else {
        index = shadow->pool->len;
        g_array_set_size(shadow->pool, index + 1);
    }
    /* Shared and heap memory may be freed before the launch ends. */
    if (!head->sort.is_listed && region->kind != REGION_SHARED && region->kind != REGION_HEAP) {
        head->sort.is_listed = true;
        g_ptr_array_add(shadow->crowded, head);
    }
    shadow->is_crowded |= ++shadow->in_use > ROOMY_MARKS;
    mark.next = head->next;
    head->next = index;
    *marks_at(shadow, index) = mark;
}

void marks_remove_after(Shadow *shadow, Mark *before)
{
    const uint32_t index = before->next;
    before->next = marks_at(shadow, index)->next;
    marks_at(shadow, index)->next = shadow->first_free;
    shadow->first_free = index;
    shadow->in_use--;
}

static void spill_free(void *spill)
{
    g_array_unref(((Spill *)spill)->marks);
    g_free(spill);
}

/* Marks that differ only in their times compare equal. */
static int compare_makers(const void *left, const void *right)
{
    const Mark *a = left, *b = right;
    const uint32_t keys[2][3] = {{a->thread / WARP_SIZE, a->lanes, a->sort.bits & SORT_MASK},
                                 {b->thread / WARP_SIZE, b->lanes, b->sort.bits & SORT_MASK}};
    return memcmp(keys[0], keys[1], sizeof keys[0]);
}

/* Of the accesses that some lanes have repeated, only the latest matters. */
static void compact(Shadow *shadow, Spill *spill)
{
    g_array_sort(spill->marks, compare_makers);
    Mark *marks = &g_array_index(spill->marks, Mark, 0);
    unsigned last = 0;
    for (unsigned index = 1; index < spill->marks->len; index++)
        if (compare_makers(&marks[last], &marks[index]) != 0)
            marks[++last] = marks[index];
        else
            marks[last].time = MAX(marks[last].time, marks[index].time);
    shadow->in_use -= spill->marks->len - (last + 1);
    g_array_set_size(spill->marks, last + 1);
    spill->compact_at = MAX(spill->compact_at, 4 * spill->marks->len);
}

void marks_spill_after(Shadow *shadow, const Mark *head, Mark *before)
{
    enum {
        FIRST_COMPACTION = 1024
    };
    if (!shadow->spills)
        shadow->spills = g_hash_table_new_full(NULL, NULL, NULL, spill_free);
    Spill *spill = g_hash_table_lookup(shadow->spills, head);
    if (!spill) {
        spill = g_new(Spill, 1);
        *spill = (Spill){g_array_new(FALSE, FALSE, sizeof(Mark)), .compact_at = FIRST_COMPACTION};
        g_hash_table_insert(shadow->spills, (void *)head, spill);
    }
    const Mark *mark = marks_at(shadow, before->next);
    spill->roles |= 1U << mark->sort.role;
    spill->has_narrow |= mark->sort.is_narrow;
    g_array_append_val(spill->marks, *mark);
    marks_remove_after(shadow, before);
    shadow->in_use++;
    if (spill->marks->len >= spill->compact_at)
        compact(shadow, spill);
}

void marks_drop_spill(Shadow *shadow, const Mark *head)
{
    shadow->in_use -= marks_spill(shadow, head)->marks->len;
    g_hash_table_remove(shadow->spills, head);
}

/* Whether no access that is still to come can be ordered after the mark. The blocks ascend. */
static bool is_beyond_order(const GPtrArray *resident, const Mark *mark)
{
    FOR_EACH (const Block, block, resident)
        if (mark->thread < block->thread + grid_block_span(block->grid))
            return mark->thread < block->thread || mark->sort.spread == SPREAD_GRID;
    return true;
}

/* Whether the keeper, which is beyond order, now races with all that the other would. */
static bool takes_over(Mark *keeper, const Mark *other, bool is_other_beyond)
{
    const Sort kept = keeper->sort, dropped = other->sort;
    if (kept.is_narrow != dropped.is_narrow ||
        role_conflicts(dropped.role) & ~role_conflicts(kept.role))
        return false;
    if (kept.site == dropped.site && kept.role == dropped.role && is_other_beyond)
        keeper->sort.bytes |= dropped.bytes;
    keeper->sort.is_overwritten |= dropped.is_overwritten;
    return !(dropped.bytes & ~keeper->sort.bytes);
}

static void shorten(Shadow *shadow, Mark *head, const GPtrArray *resident)
{
    bool is_head_beyond = is_beyond_order(resident, head);
    for (Mark *before = head; before->next;) {
        Mark *mark = marks_at(shadow, before->next);
        const bool is_beyond = is_beyond_order(resident, mark);
        if (is_head_beyond && takes_over(head, mark, is_beyond)) {
            marks_remove_after(shadow, before);
        } else if (is_beyond && takes_over(mark, head, is_head_beyond)) {
            mark_replace(head, mark);
            is_head_beyond = true;
            marks_remove_after(shadow, before);
        } else {
            before = mark;
        }
    }
}

void shadow_tidy(const Grid *grid, const GPtrArray *resident)
{
    Shadow *shadow = grid->shadow;
    if (!shadow || grid->needs.signals || shadow->in_use < shadow->tidy_at)
        return;
    for (unsigned index = shadow->crowded->len; index-- > 0;) {
        Mark *head = shadow->crowded->pdata[index];
        shorten(shadow, head, resident);
        head->sort.is_listed = head->next != 0;
        if (!head->next)
            g_ptr_array_remove_index_fast(shadow->crowded, index);
    }
    /* From now on often, while the marks are still in the processor's cache. */
    shadow->tidy_at = 2ULL * shadow->in_use;
}
