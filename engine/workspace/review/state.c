#include "engine/workspace/review/state.h"

Review review_copy(const Review *review)
{
    Review copy = *review;
    copy.change = review->change != NULL ? git_change_ref(review->change) : NULL;
    copy.opened = review->opened != NULL ? since_ref(review->opened) : NULL;
    copy.since = review->since != NULL ? since_ref(review->since) : NULL;
    copy.delta = review->delta != NULL ? delta_ref(review->delta) : NULL;
    copy.accepted = review->accepted != NULL ? plan_ref(review->accepted) : NULL;
    copy.programs = review->programs != NULL ? g_ptr_array_ref(review->programs) : NULL;
    copy.decisions = review->decisions != NULL ? g_array_ref(review->decisions) : NULL;
    return copy;
}

void review_forget_examination(Review *review)
{
    g_clear_pointer(&review->since, since_unref);
    g_clear_pointer(&review->delta, delta_unref);
    g_clear_pointer(&review->accepted, plan_unref);
    review->failure = NULL;
}

void review_clear(Review *review)
{
    review_forget_examination(review);
    g_clear_pointer(&review->change, git_change_unref);
    g_clear_pointer(&review->opened, since_unref);
    g_clear_pointer(&review->programs, g_ptr_array_unref);
    g_clear_pointer(&review->decisions, g_array_unref);
}
