#pragma once

#include "vote.cuh"

namespace unrace
{
// True in the lowest thread whose offer passes; if none does, in the lowest that offers.
template <int Site = 0> __device__ bool first(bool offers, bool passes = true)
{
    unsigned lanes = __ballot_sync(~0u, true), offering = __ballot_sync(~0u, offers);
    unsigned passing = __ballot_sync(~0u, offers && passes);
    int grade = passing ? 2 : offering ? 1 : 0;
    auto beats = [=](int other, bool earlier) { return other + earlier > grade; };
    return !any_warp<Site>(lanes, grade, beats) && leads(passing ? passing : offering);
}
} // namespace unrace
