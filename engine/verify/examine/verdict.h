/* What the runs of an examination add up to. */
#pragma once

#include "engine/model/settings.h"
#include "engine/verify/examine/examination.h"

/* Fills in the findings, faults, verdict and sentences from its outcomes, requests and races. */
void examination_conclude(Examination *examination, const Settings *settings);
