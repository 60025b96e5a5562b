/* A child grid comes after some of its parent's accesses and beside the others, which a footprint
 * cannot tell apart. So the parent's marks are copied, by word, before its children overwrite them.
 * A kernel that can launch counts as one that signals, so each of its marks is of one warp. */
#include "engine/sim/race/parents.h"

#include "engine/model/each.h"

void marks_note_page(Shadow *shadow, uint64_t address)
{
    g_hash_table_add(shadow->pages, GSIZE_TO_POINTER(address));
}

static bool precedes_all_children(const Grid *parent, const Mark *mark)
{
    FOR_EACH (const Job, child, parent->children)
        if (child->stream != TAIL_STREAM && order_unknown(child->known, parent, mark_past(mark)))
            return false;
    return true;
}

static void keep_mark(GHashTable *kept, const Grid *parent, const Mark *mark, uint64_t address)
{
    if (precedes_all_children(parent, mark))
        return;
    GArray *marks = g_hash_table_lookup(kept, GSIZE_TO_POINTER(address));
    if (!marks) {
        marks = g_array_new(FALSE, FALSE, sizeof(Mark));
        g_hash_table_insert(kept, GSIZE_TO_POINTER(address), marks);
    }
    g_array_append_val(marks, *mark);
}

static void keep_word(GHashTable *kept, const Grid *parent, const Mark *head, uint64_t address)
{
    for (const Mark *mark = head; mark; mark = marks_next(parent->shadow, mark))
        keep_mark(kept, parent, mark, address);
    const Spill *spill = marks_spill(parent->shadow, head);
    if (spill)
        FOR_EACH_VALUE (const Mark, mark, spill->marks)
            keep_mark(kept, parent, mark, address);
}

static void keep_page(GHashTable *kept, const Grid *parent, uint64_t address)
{
    const Region *region = memory_find(&parent->device->memory, address);
    if (!region || !region->shadow)
        return;
    const uint64_t start = address - region->address;
    const uint64_t end = MIN(start + FOOTPRINT_PAGE, region->size);
    for (uint64_t offset = start; offset < end; offset += WORD)
        if (region->shadow[offset / WORD].thread >= parent->thread)
            keep_word(kept, parent, &region->shadow[offset / WORD], region->address + offset);
}

GHashTable *marks_keep_unordered(const Grid *parent)
{
    g_autoptr(GHashTable) kept =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    GHashTableIter pages;
    g_hash_table_iter_init(&pages, parent->shadow->pages);
    for (void *address; g_hash_table_iter_next(&pages, &address, NULL);)
        keep_page(kept, parent, GPOINTER_TO_SIZE(address));
    return g_hash_table_size(kept) > 0 ? g_steal_pointer(&kept) : NULL;
}

const Mark *marks_racing_with_child(const Grid *parent, Sort sort, uint64_t address, unsigned size)
{
    for (uint64_t word = address / WORD * WORD; word < address + size; word += WORD) {
        const GArray *marks = g_hash_table_lookup(parent->unordered, GSIZE_TO_POINTER(word));
        if (!marks)
            continue;
        const unsigned bytes =
            low_bits(address + size - word) & ~low_bits(MAX(address, word) - word);
        FOR_EACH_VALUE (const Mark, mark, marks)
            if (sorts_clash_between_launches(sort, mark->sort) && mark->sort.bytes & bytes &&
                order_unknown(parent->known_to_child, parent, mark_past(mark)))
                return mark;
    }
    return NULL;
}
