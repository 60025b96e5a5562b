/* ncu prints CSV with one row for each launch and metric; its numbers hold commas. */
#include "engine/run/readers/counters.h"

#include <stddef.h>
#include <string.h>

#include "engine/model/names.h"

#define REGISTERS "launch__registers_per_thread"
#define OCCUPANCY "sm__warps_active.avg.pct_of_peak_sustained_active"

/* The metrics that are added to a guint64 of Launch. */
static const struct {
    const char *name;
    gsize field;
} SUMS[] = {
    {"smsp__inst_executed_op_shared_ld.sum", offsetof(Launch, counts.shared_loads)},
    {"smsp__inst_executed_op_shared_st.sum", offsetof(Launch, counts.shared_stores)},
    {"smsp__inst_executed_op_shared_atom.sum", offsetof(Launch, counts.shared_atomics)},
    {"l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", offsetof(Launch, counts.bank_conflicts)},
    {"smsp__inst_executed_op_local_ld.sum", offsetof(Launch, local_accesses)},
    {"smsp__inst_executed_op_local_st.sum", offsetof(Launch, local_accesses)},
};

void counters_add_options(Process *ncu)
{
    g_autoptr(GString) metrics = g_string_new(REGISTERS "," OCCUPANCY);
    for (gsize index = 0; index < G_N_ELEMENTS(SUMS); index++)
        g_string_append_printf(metrics, ",%s", SUMS[index].name);
    process_set(ncu, "LC_ALL=C");
    process_add(ncu, "--csv", "--clock-control", "none", "--print-units", "base",
                "--target-processes", "all", "--metrics", metrics->str, "--launch-count", NULL);
    process_add_printf(ncu, "%d", COUNTERS_MAX_LAUNCHES);
}

static void add_metric(Launch *launch, const char *name, const char *printed)
{
    g_autoptr(GString) digits = g_string_new(printed);
    g_string_replace(digits, ",", "", 0);
    const double value = CLAMP(g_ascii_strtod(digits->str, NULL), 0, 1e18);
    if (strcmp(name, REGISTERS) == 0)
        launch->registers = (unsigned)MIN(value, G_MAXINT);
    else if (strcmp(name, OCCUPANCY) == 0)
        launch->occupancy = value;
    for (gsize index = 0; index < G_N_ELEMENTS(SUMS); index++)
        if (strcmp(name, SUMS[index].name) == 0)
            G_STRUCT_MEMBER(guint64, launch, SUMS[index].field) += (guint64)value;
}

static const char *cell(char **header, char **row, const char *title)
{
    for (; *header != NULL && *row != NULL; header++, row++)
        if (strcmp(*header, title) == 0)
            return *row;
    return "";
}

/* Every cell is quoted, and none holds a quote. */
static char **split_row(const char *line)
{
    g_autofree char *inner = g_strndup(line + 1, MAX(strrchr(line, '"') - line - 1, 0));
    return g_strsplit(inner, "\",\"", -1);
}

static void read_rows(char **lines, Outcome *outcome)
{
    g_auto(GStrv) header = NULL;
    g_autofree char *current = NULL;
    GArray *launches = outcome->launches;
    for (; *lines != NULL; lines++) {
        g_auto(GStrv) row = **lines == '"' ? split_row(*lines) : NULL;
        if (header == NULL || row == NULL) {
            header = header != NULL ? header : g_steal_pointer(&row);
            continue;
        }
        if (g_strcmp0(current, cell(header, row, "ID")) != 0) {
            const Launch launch = {.kernel = names_plain(cell(header, row, "Kernel Name"))};
            g_array_append_val(launches, launch);
            g_free(current);
            current = g_strdup(cell(header, row, "ID"));
        }
        add_metric(&g_array_index(launches, Launch, launches->len - 1),
                   cell(header, row, "Metric Name"), cell(header, row, "Metric Value"));
    }
}

static char *why_none(const char *report, const Outcome *outcome)
{
    const char *complaint = strstr(report, "==ERROR== ");
    if (strstr(report, "ERR_NVGPUCTRPERM") != NULL)
        return g_strdup("this user is not permitted to read the GPU's counters (ERR_NVGPUCTRPERM)");
    if (complaint != NULL)
        return g_strdup_printf("ncu says: %.*s", (int)strcspn(complaint + 10, "\n"),
                               complaint + 10);
    if (*report == '\0' && strstr(outcome->errors->str, "No such file") != NULL)
        return g_strdup("ncu, of Nsight Compute, was not found");
    return g_strdup("ncu measured no kernel");
}

void counters_read(const char *path, Outcome *outcome)
{
    g_autofree char *report = NULL;
    if (!g_file_get_contents(path, &report, NULL, NULL))
        report = g_strdup("");
    g_auto(GStrv) lines = g_strsplit(report, "\n", -1);
    read_rows(lines, outcome);
    outcome->complete = outcome->launches->len > 0;
    if (!outcome->complete) {
        g_autofree char *reason = why_none(report, outcome);
        outcome_add_fault(outcome, FAULT_UNSUPPORTED, "%s", reason);
    }
}
