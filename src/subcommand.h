/* The subcommands, and what they share. */
#pragma once

#include "engine/model/version.h"
#include "engine/workspace/commands/command.h"
#include "src/console.h"
#include "src/options.h"

typedef enum {
    STATUS_SUCCESS,
    STATUS_RACES,
    STATUS_TROUBLE, /* bad usage or input, or no verdict */
    STATUS_ASKS,
} Status;

/* One start of unrace. */
typedef struct {
    const Options *options;
    const char *const *files; /* the operands after the subcommand's name; ends with NULL */
    Console *console;
    Job *job;
    const GitChange *change; /* that of --since or of a review; or NULL */
} Start;

/* Each returns the exit status. One that sets `error` leaves it to main() to report. */
int subcommand_open(const Start *start, GError **error);
int subcommand_check(const Start *start, GError **error);
int subcommand_fix(const Start *start, GError **error);
int subcommand_review(const Start *start, GError **error);
int subcommand_compare(const Start *start, GError **error);
int subcommand_run(const Start *start, GError **error);
int subcommand_learn(const Start *start, GError **error);
int subcommand_grade(const Start *start, GError **error);
int subcommand_doctor(const Start *start, GError **error);

/* The git change that holds the files, or the current folder. `base` may be NULL. */
GitChange *start_change(const Start *start, const char *base, GError **error);
/* The files sorted into programs, each a NULL-terminated list. With no files, the change's. */
GPtrArray *start_programs(const Start *start);
/* A workspace on the program made of these files. */
Workspace *start_workspace(const Start *start, const char *const *files, GError **error);
/* Opens the screen on the workspace, or with --batch runs the commands. Returns the exit status. */
int start_session(const Start *start, Workspace *workspace, GError **error);
/* Runs a prompt command with nobody there to ask: as in gdb's batch mode, every answer is yes. */
Reply *start_command(const Start *start, Workspace *workspace, const char *line, GError **error);
Status verdict_status(Verdict verdict);
