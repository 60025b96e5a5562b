/* Reads what a Candidate's `offer_log` variant printed. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    bool ran;      /* some thread made an offer */
    bool rejected; /* some thread rejected some offer, so the asserts are no mere sanity checks */
    bool unmet;    /* in some block no offer passed */
    /* Names the block and some offers if `unmet`, else the winner; NULL unless `ran`. After a merge
     * that failed its assert, it says how to keep one thread's value instead, if one passes. */
    char *sentence;
} OfferLog;

/* What an offer log's notes start with. `alone`: it tries one thread's value in place of a merge.
 */
char *offer_log_name(const char *kernel, const char *variable, bool alone);

/* `notes` are an Outcome's; those about other variables are ignored. */
OfferLog *offer_log_read(const GPtrArray *notes, const char *kernel, const char *variable);
void offer_log_free(OfferLog *offer_log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OfferLog, offer_log_free)
