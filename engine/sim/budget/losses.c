/* Where the user has limited the launches, or there is no budget, the run simply ends once it needs
 * a lost value. */
#include "engine/sim/budget/losses.h"

#include "engine/sim/finish.h"
#include "engine/sim/known.h"
#include "engine/sim/race/footprints.h"
#include "engine/sim/report.h"

void losses_forget(Region *region, Interval offsets)
{
    const bool was_lost = region->version > 0 && !region_is_exposed(region) &&
                          region->lost_version == region->version;
    const bool is_whole = offsets.end - offsets.start == region->size;
    if (is_whole && !was_lost)
        known_forget(region, ORIGIN_SKIPPED);
    else if (!is_whole)
        known_spoil(region, offsets, ORIGIN_SKIPPED);
    region->version++;
    if (is_whole)
        region->lost_version = region->version;
}

/* Another block could store there too, but only in a race or after a fence. */
void losses_forget_unstored(const Grid *grid, Region *region)
{
    if (grid->needs.signals || grid->has_torn_stores || region->written_in <= grid->number) {
        losses_forget(region, (Interval){0, region->size});
        return;
    }
    g_autoptr(GArray) stored = footprints_stored(grid, region);
    known_forget_around(region, stored, ORIGIN_SKIPPED);
    region->version++;
}

static void end_unless_budgeted(Device *device)
{
    if (!device->ledger || device->skipped_launches > 0)
        device_cut_off(device);
}

void losses_halt(Warp *warp)
{
    end_unless_budgeted(warp->grid->device);
    warp->block->is_halted = true;
    warp->fuel = 0;
}

void losses_reach_host(Device *device, const Location *location)
{
    if (device->is_astray)
        return;
    end_unless_budgeted(device);
    device->is_astray = true;
    report_loss(device->report, LOSS_OF_PATH, location);
}

void losses_stand_in(const Device *device, const Region *region, Interval offsets, uint8_t *target)
{
    const uint32_t word =
        device->schedule == SCHEDULE_HIGHEST_FIRST || device->schedule == SCHEDULE_RANDOM;
    for (uint64_t offset = offsets.start; region->known && offset < offsets.end;) {
        const unsigned size = offsets.end - offset < sizeof word ? 1 : sizeof word;
        if (load_bytes(region->known + offset, size) == 0)
            store_bytes(target + offset - offsets.start, size, word);
        offset += size;
    }
}
