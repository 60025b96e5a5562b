/* A private temporary folder that is removed however unrace ends. Its path is plain, so it may be
 * handed to nvcc, make and LD_PRELOAD. Thread-safe. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Scratch Scratch;

Scratch *scratch_new(GError **error);
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

const char *scratch_path(const Scratch *scratch);
/* Makes a new folder inside it, and returns its path. If the disk is full, the first write to the
 * folder says so. */
char *scratch_folder(Scratch *scratch, const char *purpose);
/* Frees the space of such a folder early. */
void scratch_discard(const char *folder);

/* After something failed in such a folder, having printed `said`: whether its disk has room. If
 * not, the error says so. */
bool scratch_has_room(const char *folder, const char *said, GError **error);

/* Creates or overwrites a file, with no care for what was there. */
bool scratch_write(const char *path, const char *text, gssize length, int mode, GError **error);
/* Makes a new file that we may write. If that fails there is none, and errno says why. */
bool scratch_copy(const char *from, const char *to, unsigned mode);
/* Whether a word means nothing special to a shell, to nvcc or to make. */
bool scratch_is_plain(const char *word);
/* Whether the path is a scratch folder, of this unrace or of another. */
bool scratch_is_one(const char *path);
