/* Writes the records of protocol.h. */
#pragma once

#include "engine/sim/protocol.h"
#include "engine/sim/state.h"

/* With no path, faults are told on standard error and the other records are dropped. */
Report *report_new(const char *path);
bool report_has_file(const Report *report);
/* Takes a floating value of the kind's type. */
void report_write(Report *report, RecordKind kind, GVariant *value);

void report_begin(const Grid *grid);
/* Call it often: it writes only a few times a second. */
void report_progress(const Grid *grid, uint64_t blocks_done);
/* Brings the counts of faults up to date, and says that the launch ended unless it gave up. */
void report_end(const Grid *grid);
void report_buffer(Report *report, const Region *region);
void report_skipped(Report *report, uint64_t launches, bool is_cut_off);
/* `location` may be NULL. */
void report_loss(Report *report, Loss loss, const Location *location);

/* What an access went to, or went past. With no symbol and a parameter of -1, that is unknown. */
typedef struct {
    AccessKind access;
    const char *symbol; /* mangled */
    int parameter;
} Target;

typedef struct {
    FaultKind kind;
    const Location *location;
    const char *kernel;
    ThreadId by;
    Target target;
} AccessFault;

/* Repeats at one place, and with one target, only add to its count. */
void report_access_fault(Report *report, const AccessFault *fault, const char *message);
/* Repeats at one place only add to its count. Returns whether this is the first. */
bool report_fault(const Warp *warp, const Instruction *instruction, unsigned lane, FaultKind kind,
                  const char *format, ...) G_GNUC_PRINTF(5, 6);
/* One that no thread met. `location` and `kernel` may be NULL. */
void report_host_fault(Report *report, FaultKind kind, const Location *location, const char *kernel,
                       const char *format, ...) G_GNUC_PRINTF(5, 6);

/* While it is muted, faults are dropped. */
void report_mute(Report *report, bool is_muted);
/* Without the repeats. */
unsigned report_fault_count(const Report *report);
/* Its kind, message and thread. There must be one. */
Fault report_latest_fault(const Report *report);

/* A floating value of the type RECORD_PLACE. It takes NULL too. */
GVariant *report_place(const Location *location);
