/* A hazard is recorded as soon as it is seen, and again whenever more is learnt of it. */
#include "engine/sim/race/hazards.h"

#include <stdio.h>

#include "engine/model/each.h"
#include "engine/model/names.h"
#include "engine/sim/report.h"

typedef struct {
    const Stack *stack;
    AccessKind kind;
    unsigned size;
} Site;

typedef struct {
    unsigned sites[2]; /* ascending */
    const char *symbol;
    int parameter;
    bool is_shared;
} Key;

typedef struct {
    Key key;
    unsigned number;
    const char *kernel;
    unsigned reach;
    bool same_value;
    uint64_t count, written_count;

    Party parties[2]; /* of the witness, as are the rest */
    ThreadId threads[2];
    int64_t offset;
    unsigned launch;
} Entry;

struct Hazards {
    GPtrArray *sites;    /* Site, by number */
    GHashTable *numbers; /* Site -> its number + 1 */
    GPtrArray *entries;  /* Entry, by number */
    GHashTable *by_key;
};

static guint hash_site(const void *key)
{
    return g_direct_hash(((const Site *)key)->stack) + ((const Site *)key)->kind;
}

static gboolean same_site(const void *left, const void *right)
{
    const Site *a = left, *b = right;
    return a->stack == b->stack && a->kind == b->kind && a->size == b->size;
}

static guint hash_key(const void *key)
{
    return ((const Key *)key)->sites[0] * 8191 + ((const Key *)key)->sites[1];
}

static gboolean same_key(const void *left, const void *right)
{
    const Key *a = left, *b = right;
    return a->sites[0] == b->sites[0] && a->sites[1] == b->sites[1] && a->symbol == b->symbol &&
           a->parameter == b->parameter && a->is_shared == b->is_shared;
}

Hazards *hazards_new(void)
{
    Hazards *hazards = g_new(Hazards, 1);
    *hazards = (Hazards){g_ptr_array_new(), g_hash_table_new(hash_site, same_site),
                         g_ptr_array_new(), g_hash_table_new(hash_key, same_key)};
    return hazards;
}

unsigned hazards_site(Hazards *hazards, const Stack *stack, AccessKind kind, unsigned size)
{
    /* When the numbers run short, races are still found, but without their lines. */
    const bool has_room = hazards->sites->len < (1 << SITE_BITS) - 64;
    const Site site = {has_room ? stack : NULL, kind, size};
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(hazards->numbers, &site));
    if (number == 0) {
        Site *kept = g_memdup2(&site, sizeof site);
        g_ptr_array_add(hazards->sites, kept);
        number = hazards->sites->len;
        g_hash_table_insert(hazards->numbers, kept, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

static GVariant *side_of(const Hazards *hazards, const Entry *entry, unsigned side)
{
    const Site *site = hazards->sites->pdata[entry->parties[side].site];
    GVariantBuilder places = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" RECORD_PLACE));
    for (const Stack *stack = site->stack; stack; stack = stack->caller)
        for (const Location *at = stack->location; at; at = at->inlined_at)
            g_variant_builder_add_value(&places, report_place(at));
    return g_variant_new("(u@*@*ut)", site->kind, g_variant_builder_end(&places),
                         record_thread(entry->threads[side]), site->size,
                         entry->parties[side].value & low_bits(8 * site->size));
}

static void write_entry(const Device *device, Entry *entry)
{
    entry->written_count = entry->count;
    report_write(
        device->report, RECORD_HAZARD,
        g_variant_new("(u@*@*u^ay^ayixuubt)", entry->number, side_of(device->hazards, entry, 0),
                      side_of(device->hazards, entry, 1),
                      entry->key.is_shared ? SPACE_SHARED : SPACE_GLOBAL, entry->kernel,
                      record_text(names_plain(entry->key.symbol)), entry->key.parameter,
                      entry->offset, entry->launch, entry->reach, entry->same_value, entry->count));
}

static void tell(const Hazards *hazards, const Entry *entry)
{
    unsigned lines[2];
    for (unsigned side = 0; side < 2; side++) {
        const Site *site = hazards->sites->pdata[entry->key.sites[side]];
        lines[side] = site->stack ? stack_user_location(site->stack)->line : 0;
    }
    fprintf(stderr, "unrace: a race in %s on %s, between lines %u and %u\n", entry->kernel,
            entry->key.symbol ? names_plain(entry->key.symbol) : "a buffer", lines[0], lines[1]);
}

static Entry *entry_for(const Grid *grid, const Key *key)
{
    Hazards *hazards = grid->device->hazards;
    Entry *entry = g_hash_table_lookup(hazards->by_key, key);
    if (entry)
        return entry;
    entry = g_new(Entry, 1);
    *entry = (Entry){*key, hazards->entries->len, grid->name, .same_value = true};
    g_ptr_array_add(hazards->entries, entry);
    g_hash_table_add(hazards->by_key, entry);
    if (!report_has_file(grid->device->report))
        tell(hazards, entry);
    return entry;
}

static Reach reach_of(const Grid *grid, const Party parties[2])
{
    const uint32_t a = parties[0].thread - grid->thread, b = parties[1].thread - grid->thread;
    if (a / WARP_SIZE == b / WARP_SIZE)
        return REACH_WARP;
    return a / grid_block_span(grid) == b / grid_block_span(grid) ? REACH_BLOCK : REACH_GRID;
}

void hazards_add(Grid *grid, const Collision *collision)
{
    const Region *region = collision->region;
    const Party *parties = collision->parties;
    const Pointer *pointer =
        region->symbol ? NULL : grid_pointer_to(grid, region, collision->offset);
    const Key key = {{MIN(parties[0].site, parties[1].site), MAX(parties[0].site, parties[1].site)},
                     region->symbol,
                     pointer ? pointer->parameter : -1,
                     region->kind == REGION_SHARED};
    Entry *entry = entry_for(grid, &key);
    const Reach reach = reach_of(grid, parties);
    const bool is_better = entry->count++ == 0 || (entry->same_value && !collision->same_value);
    const bool is_news = is_better || !(entry->reach & reach);
    grid->lanes_race |= reach == REACH_WARP;
    entry->reach |= reach;
    if (is_better) {
        entry->same_value = collision->same_value;
        entry->launch = grid->number;
        entry->offset = region->symbol ? (int64_t)collision->offset : -1;
        if (pointer)
            entry->offset = (int64_t)(region->address + collision->offset - pointer->address);
        for (unsigned side = 0; side < 2; side++) {
            entry->parties[side] = parties[side];
            entry->threads[side] = grid_thread_id(grid, parties[side].thread);
        }
    }
    if (is_news)
        write_entry(grid->device, entry);
}

void hazards_flush(Device *device)
{
    FOR_EACH (Entry, entry, device->hazards->entries)
        if (entry->count != entry->written_count)
            write_entry(device, entry);
}
