/* Function and variable names as NVIDIA's tools print them. */
#pragma once

/* The interned name alone, of a mangled name or of a whole signature: "scan" for both
 * "_ZN3lab4scanIiEEvPT_" and "void lab::scan<int>(T1 *)". NULL if there is none. */
const char *names_plain(const char *name);
