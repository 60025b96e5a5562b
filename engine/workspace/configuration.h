/* How a session builds and runs one program: the settings of the command line, with what the user
 * has changed at the prompt, and the examiner that has built under them. Reference-counted. */
#pragma once

#include "engine/verify/examine/examine.h"

typedef struct Configuration Configuration;

/* Copies the launch line, the arguments and nvcc's flags. The other strings must outlive it. */
Configuration *configuration_new(const Settings *settings);
Configuration *configuration_ref(const Configuration *configuration);
void configuration_unref(Configuration *configuration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Configuration, configuration_unref)

const Settings *configuration_settings(const Configuration *configuration);

/* These two are for the one command that is running. */
Examiner *configuration_examiner(Configuration *configuration);
/* Frees the examiner's builds and parsed headers, which are made again when they are needed. */
void configuration_release(Configuration *configuration);
