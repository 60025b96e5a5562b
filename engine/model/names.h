/* The names that people wrote, from those that NVIDIA's tools print. The simulator has this too. */
#pragma once

/* The interned name alone, of a mangled name or of a whole signature: "scan" for both
 * "_ZN3lab4scanIiEEvPT_" and "void lab::scan<int>(T1 *)". NULL if there is none, and for NULL. */
const char *names_plain(const char *name);
/* With its scopes, template arguments and parameters. The caller frees it. */
char *names_demangled(const char *name);
