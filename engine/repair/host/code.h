/* Finds places in host code, and writes expressions and calls for them. */
#pragma once

#include "engine/analysis/host/steps.h"

/* The statement around the node that a line can stand beside: outside any macro. */
const Node *code_statement(const Node *node);
/* Whether evaluating it changes anything, apart from what the call that it is given to does. */
bool code_has_effects(const Node *expression);
/* Text that has the expression's value just before the statement, which may be in a caller or a
 * callee; or NULL. The caller frees it. */
char *code_spell(const Node *expression, const Node *statement);
/* Likewise the step's stream; "0" for the default one. */
char *code_spell_stream(const Program *program, const HostStep *step, const Node *statement);
/* The CHECK of `CHECK(call);`, as new text; or NULL. */
char *code_check_around(const Node *call);
/* Appends the call as a line, in the error check that its neighbours have. */
void code_append_call(GString *lines, const Node *statement, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* The HostSteps that launch the kernel; NULL if its name is used in any other way. */
GPtrArray *code_launches(const Kernel *kernel);
