/* What is said of races with bulk copies and wgmma, and between the blocks of a cluster. VAR is the
 * variable. */
#pragma once

/* What the run showed. */
#define SAY_COPY_IN_FLIGHT                                                                         \
    "The copy into VAR is still in flight: no thread has waited for it, and no barrier does."
#define SAY_BULK_LOAD_IN_FLIGHT                                                                    \
    "The copy into VAR is still in flight. Whoever uses VAR must first wait on the copy's "        \
    "barrier object, for the phase that counts its bytes; __syncthreads() does not wait for it."
#define SAY_BULK_STORE_IN_FLIGHT                                                                   \
    "The bulk store is still in flight, and using VAR. Its thread must commit it and wait for "    \
    "its group: with .read before the source is reused, and without before the target is."
#define SAY_WGMMA_IN_FLIGHT                                                                        \
    "The wgmma that reads VAR is still in flight. It must be committed, and covered by a "         \
    "wgmma.wait_group, before VAR changes."
#define SAY_WAIT_IS_PRIVATE                                                                        \
    "A thread has waited for its asynchronous use of VAR, but that orders nothing for the "        \
    "others. A barrier must follow the wait."
#define SAY_LACKS_PROXY_FENCE                                                                      \
    "Bulk copies and wgmma reach VAR through the async proxy, which need not see an ordinary "     \
    "store, even after a barrier. A fence.proxy.async must come between the two."
#define SAY_READ_LACKS_PROXY_FENCE                                                                 \
    "A bulk copy reaches VAR through the async proxy, and can overtake an ordinary read that is "  \
    "still under way. A barrier object does not stop that. A fence.proxy.async must come between " \
    "the two."
#define SAY_BLOCK_HAS_EXITED                                                                       \
    "A block's copy of VAR exists only until that block exits, and nothing keeps it from exiting " \
    "while another block of its cluster still uses it."
#define SAY_EXIT_IN_FLIGHT                                                                         \
    "A block's copy of VAR exists only until that block exits, and it may exit while this "        \
    "operation is still in flight."
#define SAY_BLOCK_HAS_NOT_STARTED                                                                  \
    "A block's copy of VAR exists only once that block has started, and nothing makes the other "  \
    "blocks of its cluster wait for that."
#define SAY_CLUSTER_UNORDERED                                                                      \
    "Two blocks of a cluster use one block's VAR, and __syncthreads() orders only the threads of " \
    "one block. They need the cluster's barrier."
/* A list of statements and their places. */
#define SAY_MISSING " Missing: %s."

/* The end of a finding's first line. */
#define SAY_NO_PROXY_FENCE ", with no proxy fence between them."
#define SAY_AFTER_EXIT ", perhaps after the block that holds it has exited."
#define SAY_BEFORE_START ", perhaps before the block that holds it has started."

/* The repair. */
#define SAY_PROXY_REASON                                                                           \
    "The code orders the two already. This only carries that order over to the async proxy."
#define SAY_PROXY_COST "a thread waits for its earlier accesses, at that line"
#define SAY_CLUSTER_REASON                                                                         \
    "The blocks share their memory on purpose, and this keeps their uses in the order of the "     \
    "code."
#define SAY_CLUSTER_COST "each block waits for the slowest of its cluster, at that line"
