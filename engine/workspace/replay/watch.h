/* Watching a race: the commands `step`, `back` and `map`, and what they show. */
#pragma once

#include "engine/report/text.h"
#include "engine/workspace/replay/replay.h"
#include "engine/workspace/snapshot.h"

/* The snapshot's recording, if it is of the selected race and its present repair; else NULL. */
const Recording *watch_recording(const Snapshot *snapshot);
/* The moment that the replay of that recording stands at; NULL if it has not begun. */
const Moment *watch_moment(const Snapshot *snapshot);

/* narrate.c: a table of up to `rows` moments that ends with that one, and what it means. */
void explain_replay(Text *text, const Recording *recording, unsigned index, unsigned rows);
/* map.c: threads against elements, for each take, scaled down to fit. */
void explain_map(Text *text, const Recording *recording, unsigned width, unsigned height);
