/* The user's commands run on a layer (engine/overlay/protocol.h): they find all files where they
 * always are, and change none. A layer is a folder in the scratch folder. */
#pragma once

#include "engine/model/sources.h"
#include "engine/run/build/folder.h"

typedef struct {
    const char *after; /* the layer of a build to go on from; or NULL */
    /* It is to compile: its CUDA files are newer than any product, and nvcc is this script. */
    const char *nvcc;
} LayerUse;

/* Whether the user has turned layers off, for a system that cannot trace. Then only a process with
 * a `folder` of its own may run. */
bool layer_is_off(void);
/* Makes the process run on the layer, in its `folder`; or else in the user's current one. */
bool layer_enter(const BuildFolder *build_folder, Process *process, const char *layer, LayerUse use,
                 GError **error);
/* Puts a version in the layer; and for a machine that lacks it, the whole current folder. */
bool layer_add_project(const BuildFolder *build_folder, const char *layer, const Sources *sources,
                       Job *job, GError **error);
/* For a process that has entered the layer: hides the files that the version lacks. */
void layer_hide_absent(const BuildFolder *build_folder, Process *process, const char *layer,
                       const Sources *sources);
/* After the process ran: fails if it was the layer that broke down. */
bool layer_check(const Process *process, GError **error);
