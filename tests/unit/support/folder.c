#include "tests/unit/support/folder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "engine/model/sources.h"
#include "engine/run/execute/scratch.h"

typedef struct {
    Scratch *scratch;
    const char *before;
} Visit;

int folder_enter(void **state)
{
    Visit *visit = *state = g_new(Visit, 1);
    *visit = (Visit){scratch_new(NULL), sources_path(".")};
    return chdir(scratch_path(visit->scratch));
}

int folder_leave(void **state)
{
    g_autofree Visit *visit = *state;
    const int status = chdir(visit->before);
    scratch_free(visit->scratch);
    return status;
}

const char *folder_write(const char *name, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(name);
    g_mkdir_with_parents(folder, 0700);
    assert_true(scratch_write(name, text, -1, 0644, NULL));
    return sources_path(name);
}

void folder_expect(const char *name, const char *text)
{
    g_autofree char *contents = NULL;
    assert_true(g_file_get_contents(name, &contents, NULL, NULL));
    assert_string_equal(contents, text);
}

void expect_words(const char *text, const char *part)
{
    if (text == NULL || strstr(text, part) == NULL)
        fail_msg("\"%s\" is not in \"%s\"", part, text != NULL ? text : "(nothing)");
}
