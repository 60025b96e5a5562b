/* What `step` and `map` make of a trace, on traces written out by hand. Threads 0 and 1 of one
 * block are followed, and they race on line 7, at offset 0. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "engine/workspace/replay/traffic.h"
#include "engine/workspace/replay/watch.h"

enum {
    RACING_LINE = 7
};

static int set_up(void **state)
{
    Finding *finding = finding_new();
    finding->variable = "total";
    finding->element_type = "int";
    Hazard *witness = hazard_new(DETECTOR_SIMULATOR);
    witness->offset = 0;
    for (unsigned side = 0; side < 2; side++) {
        witness->sides[side].by.thread.x = side;
        g_array_append_vals(witness->sides[side].stack, &(Place){.line = RACING_LINE}, 1);
    }
    Outcome *outcome = outcome_new();
    outcome->trace.block_size = (Index3){32, 1, 1};
    g_ptr_array_add(outcome->hazards, witness);
    const Recording recording = {
        .finding = finding,
        .witness = witness,
        .element = "total",
        .size = 4,
        .takes = {{.sources = sources_from_text("total.cu", ""),
                   .outcome = outcome,
                   .stretches = {{0, G_MAXUINT}, {0, G_MAXUINT}}}},
        .take_count = 1,
    };
    *state = g_memdup2(&recording, sizeof recording);
    return 0;
}

static int tear_down(void **state)
{
    g_autofree Recording *recording = *state;
    finding_free((Finding *)recording->finding);
    outcome_free(recording->takes[0].outcome);
    sources_unref(recording->takes[0].sources);
    g_clear_pointer(&recording->moments, g_array_unref);
    return 0;
}

static TraceEvent *add(Recording *recording, TraceEventKind kind, unsigned thread, unsigned line)
{
    GArray *events = recording->takes[0].outcome->trace.events;
    const TraceEvent event = {
        .kind = kind, .by.thread.x = thread, .place.line = line, .size = 4, .request = events->len};
    g_array_append_val(events, event);
    return &g_array_index(events, TraceEvent, events->len - 1);
}

static TraceEvent *touch(Recording *recording, unsigned thread, AccessKind access, guint64 value)
{
    TraceEvent *event = add(recording, TRACE_ACCESS, thread, RACING_LINE);
    event->access = access;
    event->value = value;
    return event;
}

static Harm find_harm(Recording *recording)
{
    recording->clash =
        clash_find(&recording->takes[0].outcome->trace, recording->finding, recording->witness);
    return recording->clash.harm;
}

/* What the replay says at its last step. */
static char *last_words(Recording *recording)
{
    find_harm(recording);
    recording->moments = replay_moments(recording);
    g_autoptr(Text) text = text_new();
    explain_replay(text, recording, recording->moments->len - 1, G_MAXUINT);
    return g_strdup(text->string->str);
}

static void a_write_from_a_stale_read_is_a_lost_update(void **state)
{
    touch(*state, 0, ACCESS_READ, 10);
    touch(*state, 1, ACCESS_READ, 10);
    touch(*state, 0, ACCESS_WRITE, 13);
    touch(*state, 5, ACCESS_WRITE, 14);
    touch(*state, 6, ACCESS_WRITE, 15);
    touch(*state, 1, ACCESS_WRITE, (guint32)-2);
    g_autofree char *words = last_words(*state);
    assert_non_null(strstr(words, "others write 2×"));
    assert_non_null(strstr(words, "10 stale"));
    assert_non_null(strstr(words, "B read total before A wrote 13, and now writes -2"));
}

static void updates_that_take_turns_lose_nothing(void **state)
{
    touch(*state, 0, ACCESS_READ, 10);
    touch(*state, 0, ACCESS_WRITE, 13);
    touch(*state, 1, ACCESS_READ, 13);
    touch(*state, 1, ACCESS_WRITE, 17);
    assert_int_not_equal(find_harm(*state), HARM_LOST_UPDATE);
}

static void barriers_atomics_and_other_elements_are_no_clash(void **state)
{
    touch(*state, 0, ACCESS_WRITE, 1);
    touch(*state, 1, ACCESS_WRITE, 2)->offset = 4;
    add(*state, TRACE_BARRIER, 0, 8);
    touch(*state, 1, ACCESS_ATOMIC, 3);
    touch(*state, 0, ACCESS_ATOMIC, 4);
    assert_int_equal(find_harm(*state), HARM_NONE);
}

static void the_harm_that_is_typical_of_the_race_is_preferred(void **state)
{
    Recording *recording = *state;
    ((Finding *)recording->finding)->kind = RACE_PRIVATE_SCRATCH;
    touch(recording, 0, ACCESS_WRITE, 1);
    touch(recording, 1, ACCESS_WRITE, 2);
    touch(recording, 0, ACCESS_READ, 2);
    assert_int_equal(find_harm(recording), HARM_LATE_READ);
    assert_int_equal(recording->clash.second, 2);
}

static void a_long_loop_is_passed_over(void **state)
{
    Recording *recording = *state;
    touch(recording, 0, ACCESS_READ, 0);
    for (unsigned i = 0; i < 5000; i++)
        add(recording, TRACE_LINE, 1, 3 + i % 2);
    touch(recording, 1, ACCESS_WRITE, 9);
    g_autofree char *words = last_words(recording);
    assert_int_equal(recording->moments->len, 2);
    assert_int_equal(replay_moment(recording, 1)->threads[1].place.line, RACING_LINE);
    assert_non_null(strstr(words, "Stale read: A read 0"));
}

/* One warp writes together, each lane `stride` bytes after the last. */
static Traffic write_with_stride(Recording *recording, unsigned stride, unsigned size)
{
    g_array_set_size(recording->takes[0].outcome->trace.events, 0);
    for (unsigned lane = 0; lane < 32; lane++) {
        TraceEvent *event = touch(recording, lane, ACCESS_WRITE, lane);
        event->offset = lane * stride;
        event->size = size;
        event->request = 1;
    }
    Traffic traffic = traffic_measure(&recording->takes[0], recording->witness, size);
    traffic_clear(&traffic);
    return traffic;
}

static void strides_make_bank_conflicts(void **state)
{
    assert_int_equal(write_with_stride(*state, 0, 4).worst_cost, 1);
    assert_int_equal(write_with_stride(*state, 4, 4).worst_cost, 1);
    assert_int_equal(write_with_stride(*state, 8, 4).worst_cost, 2);
    assert_int_equal(write_with_stride(*state, 8, 8).worst_cost, 1);
    assert_int_equal(write_with_stride(*state, 128, 4).worst_cost, 32);
    assert_int_equal(write_with_stride(*state, 132, 4).worst_cost, 1);
}

static void only_what_the_detector_saw_collides(void **state)
{
    Recording *recording = *state;
    assert_int_equal(write_with_stride(recording, 0, 4).collisions, 32);
    assert_int_equal(write_with_stride(recording, 4, 4).collisions, 0);
    for (int side = 0; side < 2; side++)
        g_array_index(recording->witness->sides[side].stack, Place, 0).line++;
    assert_int_equal(write_with_stride(recording, 0, 4).collisions, 0);
}

static void a_large_array_is_scaled_to_fit(void **state)
{
    Recording *recording = *state;
    recording->takes[0].outcome->trace.block_size.x = 1024;
    for (unsigned thread = 0; thread < 1024; thread++)
        touch(recording, thread, ACCESS_WRITE, 0)->offset = thread * 4096;
    g_autoptr(Text) text = text_new();
    explain_map(text, recording, 80, 13);
    g_autoptr(Text) wrapped = text_wrap(text, 80);
    g_auto(GStrv) lines = g_strsplit(wrapped->string->str, "\n", -1);
    assert_in_range(g_strv_length(lines), 10, 13 + 1);
    for (char **line = lines; *line; line++)
        assert_in_range(text_width(*line), 0, 80);
    assert_non_null(strstr(text->string->str, "16 threads × 131072 elements"));
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_write_from_a_stale_read_is_a_lost_update),
        TEST(updates_that_take_turns_lose_nothing),
        TEST(barriers_atomics_and_other_elements_are_no_clash),
        TEST(the_harm_that_is_typical_of_the_race_is_preferred),
        TEST(a_long_loop_is_passed_over),
        TEST(strides_make_bank_conflicts),
        TEST(only_what_the_detector_saw_collides),
        TEST(a_large_array_is_scaled_to_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
