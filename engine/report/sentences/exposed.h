/* Where the simulator cannot follow the host's own accesses. */
#pragma once

#define SAY_HOST_ENDS_UNWATCHED                                                                    \
    "this registered memory shares a page with other data, so the simulator could not watch the "  \
    "host's accesses to it while the device used it; register whole pages, or use cudaMallocHost"
#define SAY_HOST_PAGE_UNWATCHED                                                                    \
    "another thread of the host has used this page, too often to watch each byte, and nothing "    \
    "orders the two; "                                                                             \
    "the simulator cannot tell whether they race. Use a smaller input, or give each thread whole " \
    "pages"
