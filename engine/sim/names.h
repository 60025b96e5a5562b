/* The names that people wrote, from those in PTX. */
#pragma once

/* "tile" for the mangled name of a function's variable, "scan" for that of a kernel. It is
 * interned, and empty for NULL. */
const char *name_plain(const char *mangled);
