/* Scripts and CUDA code that unrace writes out are kept as real files, and linked in as text. */
#pragma once

/* Defines `name` as the NUL-terminated contents of `path`; run.mk states the dependency. */
#define EMBED_TEXT(name, path)                                                                     \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char name[] __attribute__((visibility("hidden")))
