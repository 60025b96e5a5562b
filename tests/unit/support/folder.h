/* A scratch folder as the current folder of one test. */
#pragma once

#include <glib.h>

/* cmocka's setup and teardown. */
int folder_enter(void **state);
int folder_leave(void **state);
#define folder_test(name) cmocka_unit_test_setup_teardown(name, folder_enter, folder_leave)

/* Makes a file and the folders above it. Returns its path in the engine's form. */
const char *folder_write(const char *name, const char *text);
void folder_expect(const char *name, const char *text);
/* Fails unless `text` holds `part`. */
void expect_words(const char *text, const char *part);
