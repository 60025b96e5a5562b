/* A transaction is a piece of code that would be right if threads ran it one at a time: an update,
 * with the tests that guard it and the reads that are meant to see the very value it changes. */
#pragma once

#include "engine/analysis/update/update.h"
#include "engine/diagnose/race.h"

typedef struct {
    Update *update;
    GPtrArray *reads;   /* Access: every read of the element in it, in tree order */
    GPtrArray *coupled; /* Access: stores that must end up from the same thread as the update */
    const Node *first, *last; /* the sibling statements that hold it all */
    bool compound;            /* it has taken in other updates */
} Transaction;

/* The Transactions that the race's stores belong to. None overlaps another in the tree. */
GPtrArray *transactions_of(const Race *race);

/* Widens it to the statement that calls its function. */
void transaction_take_in_call(Transaction *transaction);

bool transaction_holds(const Transaction *transaction, const Node *node);
/* Whether making it indivisible makes the access part of that one step. */
bool transaction_covers(const Transaction *transaction, const Access *access);
/* Whether it does more than change its element. */
bool transaction_does_more(const Transaction *transaction);
/* Whether the value is computed from the thread's position, with nothing loaded or folded away. */
bool transaction_follows_thread(const Node *value);
