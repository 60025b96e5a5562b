/* unrace-replay, which runs a captured launch without its host program. See protocol.h. */
#include <stdio.h>

#include "engine/sim/capture/read.h"
#include "engine/sim/debug/protocol.h"
#include "engine/sim/debug/server.h"
#include "engine/sim/finish.h"
#include "engine/sim/protocol.h"
#include "engine/sim/settings.h"

int main(int count, char **words)
{
    if (count == 4 && g_str_equal(words[1], DEBUG_OPTION)) {
        Device *device = device_new();
        debug_serve(device, capture_read(device, words[2], words[3]));
        device_exit(device, 0);
    }
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(Index3));
    for (int index = 3; index < count; index++) {
        char *at = words[index];
        Index3 block = {strtoul(at, &at, 10), 0, 0};
        block.y = *at == ',' ? strtoul(at + 1, &at, 10) : 0;
        block.z = *at == ',' ? strtoul(at + 1, &at, 10) : 0;
        g_array_append_val(blocks, block);
        count = *at ? 0 : count;
    }
    if (count < 3) {
        fputs("usage: " SIM_REPLAY_PROGRAM " CAPTURE CODE [X,Y,Z]...\n", stderr);
        return 2;
    }
    Device *device = device_new();
    Job *job = capture_read(device, words[1], words[2]);
    if (!job)
        device_exit(device, SIM_EXIT_STALE_HOST);
    if (blocks->len > 0)
        capture_choose_blocks(job, blocks);
    device_exit(device, capture_run(device, job) == ENDING_GAVE_UP ? SIM_EXIT_GAVE_UP : 0);
}
