/* Steps over C++ text, for the few things that libclang does not tell. Each function takes a
 * pointer into NUL-terminated text and returns one further on. */
#pragma once

/* Past white space, comments and line continuations. */
const char *scan_blanks(const char *text);
/* Past one word, literal, bracketed group or other character. */
const char *scan_item(const char *text);
/* Past a macro's name and its arguments, if it has any. */
const char *scan_macro_call(const char *text);
/* To the first of the characters `stops` that stands outside brackets, literals and comments; or
 * to a closing bracket that has no partner, or to the end. */
const char *scan_until(const char *text, const char *stops);
