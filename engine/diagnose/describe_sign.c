/* Puts a sign into words. Each kind has four templates, in which a word in braces stands for a part
 * of the program or of the example. */
#include "engine/diagnose/describe.h"
#include "engine/diagnose/signs.h"
#include "engine/source/cite.h"

static const struct {
    const char *label, *evidence, *advice, *question;
} WORDS[] = {
    [SYMPTOM_UNREAD_AXIS] =
        {"does not depend on {name}",
         "The launch has several values of {name}, and the kernel never reads it. So {threads} are "
         "copies of each other, and both work on {element}.",
         "Work {name} into the index, or launch with only one of it.",
         "Are the copies all meant to do that?"},
    [SYMPTOM_SHORT_STRIDE] =
        {"steps over fewer items than the threads take in a round",
         "The stride of the loop on {loop} is shorter than the range of its starts, so {threads} "
         "come to the same item, and both work on {element}.",
         "Step by the number of threads that share the loop: blockDim.x * gridDim.x for a whole "
         "grid.",
         "Is an item meant to count more than once?"},
    [SYMPTOM_OVERLAP] =
        {"lets one range run into the next",
         "The index gives each {part} a range of its own, but the ranges overlap: {threads} come "
         "to the same element{which}.",
         "Make the stride as long as a range, or hold the offset within it by a bound.",
         "Are the ranges meant to overlap?"},
    [SYMPTOM_SAME_WORK] = {"the same in both threads",
                           "{Threads} make the very same update of {element}, from the same data, "
                           "so an atomic would count it more than once.",
                           "Give each thread its own data, or leave the update to one of them, as "
                           "with `if (threadIdx.x == 0)`.",
                           "Is `{store}` meant to count once for every thread that makes it?"},
    [SYMPTOM_POOLED_BY_WARP] =
        {"made by every lane",
         "The lanes of a warp have pooled their values, and then {threads} both put the result "
         "into {element}, so an atomic would count the same values up to 32 times.",
         "Let one lane of each warp make the update, atomically: `if (threadIdx.x % 32 == 0)`.",
         "Does each lane have a part of its own to add in `{store}`?"},
    [SYMPTOM_ORDER_SHOWS] =
        {"its result depends on who goes first",
         "The update on {line} does not commute: two threads leave another value in {variable} if "
         "they swap turns, and an atomic lets them come in any order.",
         "Let one thread make all the steps in order, or give each item a term that can be summed.",
         "Will any order of the threads do for `{store}`?"},
    [SYMPTOM_COMMON_FLAG] =
        {"cleared by every thread",
         "Every thread clears {variable} on {line}, and some then set it on {other line}.",
         "Put a barrier after the clearing and another before the reading, so that all share one "
         "flag.",
         "Does each thread mean a flag of its own?"},
    [SYMPTOM_DEAD_STORE] =
        {"overlaps `{target}`",
         "`{other}` on {other line} overwrites what another thread stored as `{target}` on {line}, "
         "before anything has read it. A barrier would only decide which value is lost.",
         "Change an index or a guard, so that the two stores do not overlap.",
         "Is the later store meant to replace the earlier?"},
    [SYMPTOM_ALIAS] = {"the same memory as {name}",
                       "{name} and {second name} are used as two arrays, but they alias: a store "
                       "to one changes the other.",
                       "{apart}", "Are {name} and {second name} meant to be the same memory?"},
    [SYMPTOM_RECURRENCE] =
        {"the old value, or the neighbour's new one?",
         "Each `{target}` on {line} is made from `{other}`, which another thread is storing. A "
         "loop on a CPU would read the new value there, and threads in step read the old.",
         "Use a scan or a wavefront, or let one thread run the loop: no barrier repairs a "
         "recurrence.{old}",
         "Should `{other}` be the value from before this step?"},
    [SYMPTOM_LOOSE_GUARD] =
        {"picks threads whose elements overlap",
         "The guard picks other threads in each round, as if to keep `{other}` apart from "
         "`{target}` on {line}. But one of them reads what another is storing.",
         "Change the guard or the index, so that no thread reads an element that is stored in its "
         "round.",
         "Is `{other}` meant to read, from before the round, an element that the round changes?"},
    [SYMPTOM_SWEEP] = {"new for some elements, old for others",
                       "{variable} is updated in place, a part in each {pass}, so `{other}` on "
                       "{other line} reads what an earlier {pass} has already changed, while other "
                       "elements are read before their turn. Barriers would keep that mix.",
                       "{Copy} for old values throughout. New ones make it a recurrence: take the "
                       "elements in the order in which they depend on each other.",
                       "Does `{other}` read only what is finished, or only what is still to come?"},
    [SYMPTOM_IN_FLIGHT] = {"its last copy to this place is still in flight",
                           "One thread starts a second copy into the same place in {variable} "
                           "before it has waited for the first.",
                           "Keep no more copies in flight than there are stages, or wait for the "
                           "oldest before its place is used again.",
                           NULL},
    [SYMPTOM_UNREADABLE] = {"its element could not be worked out",
                            "unrace cannot tell from the code whether the threads are meant to "
                            "share the elements of {variable}.",
                            "Give each thread an element of its own.",
                            "Is `{store}` meant to gather several threads' work in one element?"},
};

typedef struct {
    const Race *race;
    const Sign *sign;
} Subject;

static char *witness_threads(const Sign *sign)
{
    if (sign->witness == NULL)
        return g_strdup("two threads");
    const ThreadId *threads = sign->witness->threads;
    g_autofree char *first = describe_thread(threads[0], threads[1], true);
    g_autofree char *second = describe_thread(threads[1], threads[0], true);
    return g_strconcat(first, " and ", second, NULL);
}

static const char *how_to_part(const Sign *sign)
{
    if (sign->write->variable->storage != STORAGE_SHARED)
        return "Pass a buffer of its own for each.";
    return sign->is_doubtful ? "Start the second where the first one ends."
                             : "Declare one array, and point the second past the end of the first: "
                               "all extern __shared__ arrays start at one address.";
}

static char *part_named(const Subject *subject, const char *name)
{
    const Sign *sign = subject->sign;
    const Access *other = sign->other != NULL ? sign->other : sign->write;
    g_autofree char *threads = witness_threads(sign), *opening = g_strdup(threads);
    g_autofree char *element =
        describe_element(subject->race, sign->witness != NULL ? sign->witness->offset : -1);
    g_autofree char *store = node_text(sign->write->operation),
                    *target = node_text(sign->write->node);
    g_autofree char *other_text = node_text(other->node);
    g_autofree char *aside = g_strconcat(", ", element, NULL);
    *opening = g_ascii_toupper(*opening);
    const char *const parts[][2] = {
        {"threads", threads},
        {"Threads", opening},
        {"element", element},
        {"which", sign->witness != NULL ? aside : ""},
        {"store", store},
        {"target", target},
        {"other", other_text},
        {"variable", subject->race->variable->name},
        {"name", sign->names[0]},
        {"second name", sign->names[1]},
        {"line", cite(sign->write->node)},
        {"other line", cite(other->node)},
        {"loop", sign->loop != NULL ? cite(sign->loop) : NULL},
        {"part", sign->loop != NULL ? "thread" : "row, block or warp"},
        {"pass", sign->loop != NULL ? "round" : "statement"},
        {"Copy",
         sign->loop != NULL ? "Write to a second buffer" : "Read all the parts into locals first"},
        {"old",
         sign->is_doubtful ? "" : " If old values are meant throughout, write to a second buffer."},
        {"apart", how_to_part(sign)},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        if (g_str_equal(parts[i][0], name))
            return g_strdup(parts[i][1]);
    g_assert_not_reached();
}

static char *filled_in(const Subject *subject, const char *template)
{
    g_auto(GStrv) pieces = g_strsplit_set(template, "{}", 0);
    for (unsigned i = 1; i < g_strv_length(pieces); i += 2) {
        g_autofree char *name = pieces[i];
        pieces[i] = part_named(subject, name);
    }
    return g_strjoinv("", pieces);
}

Symptom *sign_describe(const Race *race, const Sign *sign)
{
    const Subject subject = {race, sign};
    Symptom *symptom = g_new(Symptom, 1);
    *symptom = (Symptom){
        .kind = sign->kind,
        .span = sign->culprit->kind == NODE_VARIABLE ? sign->culprit->variable->span
                                                     : sign->culprit->span,
        .label = filled_in(&subject, WORDS[sign->kind].label),
        .evidence = filled_in(&subject, WORDS[sign->kind].evidence),
        .advice = filled_in(&subject, WORDS[sign->kind].advice),
        .question = sign->is_doubtful ? filled_in(&subject, WORDS[sign->kind].question) : NULL,
    };
    return symptom;
}
