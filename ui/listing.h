/* A source file cut into lines, with an ink for each byte. */
#pragma once

#include "engine/model/sources.h"
#include "ui/page.h"

typedef struct {
    const SourceFile *file; /* borrowed */
    guint8 *inks;           /* syntax colours, which the caller may paint over */
    GArray *starts;         /* gsize: where each line starts, and then where the file ends */
} Listing;

Listing *listing_new(const SourceFile *file);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

unsigned listing_line_count(const Listing *listing);
/* That line, from 1, without its line end; an empty one if there is no such line. */
Line listing_line(const Listing *listing, unsigned number);
/* The digits that the highest line number takes. */
int listing_number_width(const Listing *listing);
