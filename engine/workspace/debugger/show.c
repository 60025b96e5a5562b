/* Threads that stand at one place are listed together, as ranges of their indexes. */
#include "engine/workspace/debugger/show.h"

#include "engine/model/each.h"
#include "engine/report/columns.h"
#include "engine/report/excerpt.h"
#include "engine/report/explain.h"
#include "engine/report/sentences/debugger.h"
#include "engine/source/cite.h"

enum {
    TABLE_WIDTH = 76,
    MOST_COLUMNS = 32,
    MOST_RANGES = 4,
};

/* The threads of a block that are in one state at one place. */
typedef struct {
    ThreadState state;
    DebugFrame frame;
    GArray *threads; /* unsigned: their positions in the block */
} Party;

static const char *intern_taken(char *text)
{
    const char *interned = g_intern_string(text);
    g_free(text);
    return interned;
}

const char *show_index(Index3 index, Index3 size)
{
    return intern_taken(size.z > 1   ? g_strdup_printf("(%u,%u,%u)", index.x, index.y, index.z)
                        : size.y > 1 ? g_strdup_printf("(%u,%u)", index.x, index.y)
                                     : g_strdup_printf("%u", index.x));
}

const char *show_size(Index3 size)
{
    return show_index(size, size);
}

const char *show_thread(const Debugger *debugger, ThreadId thread)
{
    return intern_taken(g_strdup_printf(SAY_DEBUG_THREAD,
                                        show_index(thread.thread, debugger->shape.thread),
                                        show_index(thread.block, debugger->shape.block)));
}

const char *show_place(Place place)
{
    return intern_taken(g_strdup_printf(SAY_DEBUG_PLACE, place.function,
                                        place.file != NULL ? explain_path(place.file) : "?",
                                        place.line));
}

static const char *position_name(const Debugger *debugger, unsigned position)
{
    return show_index(index3_at(debugger->shape.thread, position), debugger->shape.thread);
}

static const char *state_words(ThreadState state, const DebugFrame *frame)
{
    static const char *const words[] = {[THREAD_READY] = SAY_DEBUG_MID_LINE,
                                        [THREAD_AT_BARRIER] = SAY_DEBUG_AT_BARRIER,
                                        [THREAD_AT_COLLECTIVE] = SAY_DEBUG_AT_COLLECTIVE,
                                        [THREAD_ENDED] = SAY_DEBUG_ENDED};
    return state == THREAD_READY && frame->is_at_site ? "" : words[state];
}

void show_position(Text *text, const Debugger *debugger, const char *opening, unsigned company)
{
    const DebugFrame *frame = debugger_frame(debugger);
    g_autoptr(GString) who = g_string_new(show_thread(debugger, debugger->thread));
    if (*opening == '\0')
        who->str[0] = g_ascii_toupper(who->str[0]);
    if (company > 0)
        g_string_append_printf(who, SAY_DEBUG_COMPANY, company, company > 1 ? "s" : "");
    const char *state =
        frame != NULL && debugger->frame == 0 ? state_words(debugger->state, frame) : "";
    if (frame == NULL)
        text_say(text, STYLE_STRONG, "%s" SAY_DEBUG_HAS_ENDED ".", opening, who->str);
    else
        text_say(text, STYLE_STRONG, "%s" SAY_DEBUG_AT "%s%s", opening, who->str,
                 show_place(frame->place), *state != '\0' ? ", " : "", state);
}

void show_source_line(Text *text, const Debugger *debugger)
{
    const DebugFrame *frame = debugger_frame(debugger);
    const SourceFile *file =
        frame != NULL ? sources_find(debugger->sites->sources, frame->place.file) : NULL;
    if (file == NULL)
        return;
    text_add(text, STYLE_NOTE, "%6u  ", frame->place.line);
    excerpt_line(text, file, frame->place.line);
}

void show_displays(Text *text, const Debugger *debugger)
{
    const DebugFrame *frame = debugger_frame(debugger);
    FOR_EACH (const Point, point, debugger->points) {
        if (point->kind != POINT_DISPLAY || frame == NULL || !probe_fits(point->probe, frame->site))
            continue;
        const Reading reading = reading_among(debugger->values, point->probe->mark);
        g_autofree char *value =
            reading_text(debugger->sites->program, &reading, 2 * TABLE_WIDTH, point->is_hex);
        text_add(text, STYLE_NOTE, "%u: ", point->trigger.number);
        text_say(text, STYLE_PLAIN, "%s = %s", point->text, value);
    }
}

static GVariant *ask_threads(Debugger *debugger, unsigned probe, Job *job, GError **error)
{
    const DebugRequest request = {DEBUG_THREADS, .move.thread = debugger->thread,
                                  .trigger.probe = probe};
    return debugger_ask(debugger, &request, job, error);
}

/* Reads the frame only if it is not that of the thread before, which `latest` holds. */
static GVariant *read_thread(const Debugger *debugger, GVariant *threads, unsigned position,
                             Party *party, GVariant **latest)
{
    g_autoptr(GVariant) frame = NULL;
    GVariant *value;
    g_variant_get_child(threads, position, "(u@*@*)", &party->state, &frame, &value);
    if (*latest == NULL || !g_variant_equal(*latest, frame)) {
        party->frame = debugger_read_frame(debugger, frame);
        g_clear_pointer(latest, g_variant_unref);
        *latest = g_steal_pointer(&frame);
    }
    return value;
}

static void party_clear(Party *party)
{
    g_array_unref(party->threads);
}

static GArray *find_parties(Debugger *debugger, Job *job, GError **error)
{
    g_autoptr(GVariant) threads = ask_threads(debugger, 0, job, error), latest = NULL;
    if (threads == NULL)
        return NULL;
    GArray *parties = g_array_new(FALSE, FALSE, sizeof(Party));
    g_array_set_clear_func(parties, (GDestroyNotify)party_clear);
    Party own = {0};
    for (unsigned position = 0; position < g_variant_n_children(threads); position++) {
        g_variant_unref(read_thread(debugger, threads, position, &own, &latest));
        own.threads = NULL;
        FOR_EACH_VALUE (const Party, party, parties)
            if (party->state == own.state && party->frame.is_at_site == own.frame.is_at_site &&
                party->frame.place.file == own.frame.place.file &&
                party->frame.place.line == own.frame.place.line)
                own.threads = party->threads;
        if (own.threads == NULL) {
            own.threads = g_array_new(FALSE, FALSE, sizeof(unsigned));
            g_array_append_val(parties, own);
        }
        g_array_append_val(own.threads, position);
    }
    return parties;
}

static char *ranges_of(const Debugger *debugger, const GArray *threads)
{
    GString *text = g_string_new(NULL);
    const unsigned *all = (void *)threads->data;
    for (unsigned first = 0, last, count = 0; first < threads->len; first = last + 1) {
        for (last = first; last + 1 < threads->len && all[last + 1] == all[last] + 1;)
            last++;
        if (count++ == MOST_RANGES) {
            g_string_append_printf(text, ", … (%u)", threads->len);
            break;
        }
        g_string_append_printf(text, "%s%s", first > 0 ? ", " : "",
                               position_name(debugger, all[first]));
        if (last > first)
            g_string_append_printf(text, "-%s", position_name(debugger, all[last]));
    }
    return g_string_free(text, FALSE);
}

static void add_parties(Text *text, const Debugger *debugger, const GArray *parties)
{
    const unsigned own = index3_position(debugger->shape.thread, debugger->thread.thread);
    g_autoptr(Columns) columns = columns_new();
    FOR_EACH_VALUE (const Party, party, parties) {
        bool is_own = false;
        FOR_EACH_VALUE (const unsigned, position, party->threads)
            is_own |= *position == own;
        const Place place = party->frame.place;
        g_autofree char *ranges = ranges_of(debugger, party->threads);
        const char *state = state_words(party->state, &party->frame);
        columns_row(columns);
        columns_cell(columns, is_own ? STYLE_STRONG : STYLE_PLAIN, "%c " SAY_DEBUG_THREADS,
                     is_own ? '*' : ' ', party->threads->len > 1 ? "s" : "", ranges);
        if (place.file == NULL)
            columns_cell(columns, STYLE_FAINT, "%s", state);
        else
            columns_cell(columns, STYLE_PLAIN, SAY_DEBUG_LINE_IN "%s%s",
                         cite_line(debugger->sites->sources, place.file, place.line),
                         place.function, *state != '\0' ? ", " : "", state);
    }
    text_add_columns(text, columns);
}

bool show_threads(Text *text, Debugger *debugger, Job *job, GError **error)
{
    g_autoptr(GArray) parties = find_parties(debugger, job, error);
    if (parties == NULL)
        return false;
    text_say(text, STYLE_STRONG, SAY_DEBUG_BLOCK,
             show_index(debugger->thread.block, debugger->shape.block),
             show_size(debugger->shape.block));
    add_parties(text, debugger, parties);
    return true;
}

/* Tables */

typedef struct {
    GPtrArray *cells;        /* char *, by thread */
    unsigned width, present; /* of the widest; how many have a value */
    char *first;             /* the value of thread 0, in full */
    bool are_same, are_truths;
    unsigned numbers, least, most; /* how many are numbers; the threads of the extremes */
    double low, high, sum;
} Table;

static void add_cell(Table *table, const Debugger *debugger, const Reading *reading, bool is_hex)
{
    const unsigned position = table->cells->len;
    char *cell = reading != NULL
                     ? reading_text(debugger->sites->program, reading, SHORT_VALUE_WIDTH, is_hex)
                     : g_strdup("-");
    if (g_str_equal(cell, "true") || g_str_equal(cell, "false"))
        g_strlcpy(cell, *cell == 't' ? "1" : "·", sizeof "true"); /* so that a pattern shows */
    g_ptr_array_add(table->cells, cell);
    table->width = MAX(table->width, text_width(cell));
    table->present += reading != NULL;
    g_autofree char *exact =
        reading != NULL && table->are_same
            ? reading_text(debugger->sites->program, reading, VALUE_WIDTH, is_hex)
            : NULL;
    if (position == 0)
        table->first = g_strdup(exact);
    table->are_same =
        exact != NULL && strstr(exact, "…") == NULL && g_strcmp0(exact, table->first) == 0;
    double number;
    if (reading == NULL || !reading_number(reading, &number))
        return;
    table->are_truths = g_str_equal(reading->type, "bool");
    table->sum += number;
    if (table->numbers == 0 || number < table->low) {
        table->low = number;
        table->least = position;
    }
    if (table->numbers++ == 0 || number > table->high) {
        table->high = number;
        table->most = position;
    }
}

static bool rows_equal(const GPtrArray *cells, unsigned a, unsigned b, unsigned count)
{
    for (unsigned column = 0; column < count; column++)
        if (!g_str_equal(cells->pdata[a + column], cells->pdata[b + column]))
            return false;
    return true;
}

/* A row of the block takes one or more whole rows of the table. */
static void add_rows(Text *text, const Debugger *debugger, const Table *table)
{
    const unsigned count = table->cells->len, block_width = debugger->shape.thread.x;
    const int label = (int)strlen(position_name(debugger, count - 1));
    unsigned columns = MOST_COLUMNS;
    while (columns > 1 && label + 1 + MIN(columns, block_width) * (table->width + 1) > TABLE_WIDTH)
        columns /= 2;
    bool is_folded = false;
    for (unsigned first = 0, length, previous = 0; first < count;
         first += length, previous = length) {
        length = MIN(columns, block_width - first % block_width);
        const bool repeats =
            length == previous && first + (is_folded ? 1 : 2) * length < count &&
            rows_equal(table->cells, first - length, first, is_folded ? length : 2 * length);
        if (repeats && !is_folded)
            text_add(text, STYLE_FAINT, "%*s  " SAY_DEBUG_TABLE_LIKEWISE "\n", label, "⋮");
        is_folded = repeats;
        if (repeats)
            continue;
        text_add(text, STYLE_NOTE, "%*s:", label, position_name(debugger, first));
        for (unsigned position = first; position < first + length; position++) {
            const char *cell = table->cells->pdata[position];
            const bool is_own =
                position == index3_position(debugger->shape.thread, debugger->thread.thread);
            text_add(text, is_own ? STYLE_STRONG : STYLE_PLAIN, " %*s%s",
                     (int)(table->width - text_width(cell)), "", cell);
        }
        text_add(text, STYLE_PLAIN, "\n");
    }
}

bool show_table(Text *text, Debugger *debugger, const Probe *probe, bool is_hex, Job *job,
                GError **error)
{
    g_autoptr(GVariant) threads = ask_threads(debugger, probe->mark, job, error), latest = NULL;
    if (threads == NULL)
        return false;
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    Table table = {cells, .are_same = true};
    Party party = {0};
    for (unsigned position = 0; position < g_variant_n_children(threads); position++) {
        g_autoptr(GVariant) value = read_thread(debugger, threads, position, &party, &latest);
        const Reading reading = reading_of(value);
        add_cell(&table, debugger,
                 reading.state != VALUE_ABSENT && probe_fits(probe, party.frame.site) ? &reading
                                                                                      : NULL,
                 is_hex);
    }
    g_autofree char *first = table.first;
    const char *block = show_index(debugger->thread.block, debugger->shape.block);
    if (table.are_same && cells->len > 0) {
        text_say(text, STYLE_PLAIN, SAY_DEBUG_TABLE_SAME, probe->text, first, cells->len, block);
        return true;
    }
    text_say(text, STYLE_STRONG, SAY_DEBUG_TABLE, probe->text, block);
    if (table.numbers > 0 && table.are_truths)
        text_say(text, STYLE_PLAIN, SAY_DEBUG_TABLE_TRUE, (unsigned)table.sum, table.numbers);
    else if (table.numbers > 0)
        text_say(text, STYLE_PLAIN, SAY_DEBUG_TABLE_RANGE, (char *)cells->pdata[table.least],
                 position_name(debugger, table.least), (char *)cells->pdata[table.most],
                 position_name(debugger, table.most), table.sum);
    add_rows(text, debugger, &table);
    if (table.present < cells->len)
        text_say(text, STYLE_FAINT, SAY_DEBUG_TABLE_GAPS);
    return true;
}

/* The screen */

static void mark_line(DebugView *view, Place place, LineMark mark)
{
    g_array_append_val(view->lines, ((MarkedLine){place.file, place.line, mark}));
}

static void add_thread(DebugView *view, Debugger *debugger, Job *job)
{
    const DebugFrame *frame = debugger_frame(debugger);
    g_autoptr(GArray) parties = find_parties(debugger, job, NULL);
    show_displays(view->text, debugger);
    text_append(view->text, debugger->answers);
    if (frame != NULL) {
        view->place = frame->place;
        mark_line(view, frame->place, LINE_CURRENT);
        g_autofree char *locals =
            readings_brief(debugger->sites->program, frame->site, debugger->values);
        if (*locals != '\0')
            text_say(view->text, STYLE_NOTE, "%s", locals);
        for (unsigned index = 0; frame->site != NULL && index < frame->site->locals->len; index++)
            g_ptr_array_add(view->names,
                            (char *)((const Local *)frame->site->locals->pdata[index])->name);
    }
    if (parties == NULL)
        return;
    add_parties(view->text, debugger, parties);
    FOR_EACH_VALUE (const Party, party, parties)
        mark_line(view, party->frame.place, LINE_OTHERS);
}

DebugView *show_view(Debugger *debugger, Job *job)
{
    DebugView *view = debug_view_new(debugger->sites->sources);
    view->is_running = debugger->launch != NULL && !debugger->has_ended;
    text_append(view->text, debugger->news);
    FOR_EACH (const Point, point, debugger->points)
        if (point->kind == POINT_BREAK) {
            mark_line(view, point->place, LINE_BREAKPOINT);
            view->place = point->place;
        }
    if (view->is_running && debugger->debuggee != NULL)
        add_thread(view, debugger, job);
    return view;
}
