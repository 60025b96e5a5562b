#include "engine/model/hazard.h"

Hazard *hazard_new(Detector detector)
{
    Hazard *hazard = g_new(Hazard, 1);
    *hazard = (Hazard){.parameter = -1, .offset = -1, .detector = detector, .count = 1};
    for (int side = 0; side < 2; side++)
        hazard->sides[side].stack = g_array_new(FALSE, TRUE, sizeof(Place));
    return hazard;
}

Hazard *hazard_copy(const Hazard *hazard)
{
    Hazard *copy = g_memdup2(hazard, sizeof *hazard);
    for (int side = 0; side < 2; side++)
        copy->sides[side].stack = g_array_copy(hazard->sides[side].stack);
    return copy;
}

void hazard_free(Hazard *hazard)
{
    for (int side = 0; side < 2; side++)
        g_array_unref(hazard->sides[side].stack);
    g_free(hazard);
}

const char *access_kind_name(AccessKind kind)
{
    static const char *const names[] = {
        [ACCESS_READ] = "read", [ACCESS_WRITE] = "write", [ACCESS_ATOMIC] = "atomic"};
    return names[kind];
}

const char *space_name(Space space)
{
    return space == SPACE_SHARED ? "shared" : "global";
}
