/* Pipelines: asynchronous operations that go round the stages of a buffer, as `tile[k % 3]`. */
#pragma once

#include "engine/analysis/access_path.h"

/* The path of an operand, also where assembly is given its address as a number. It is the stage's
 * that comes first. The path has no `access`. */
Path *pipeline_path(const Access *access);
/* How many groups a wait of that operation's kind may leave in flight, if it stands before the
 * statement. It is proved for every launch and build that none of them holds a stage which the rest
 * of the statement's block uses. */
unsigned pipeline_depth(const Access *start, const Node *statement);
