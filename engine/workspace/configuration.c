#include "engine/workspace/configuration.h"

struct Configuration {
    Settings settings;
    Examiner *examiner; /* or NULL */
};

Configuration *configuration_new(const Settings *settings)
{
    Configuration *configuration = g_atomic_rc_box_new0(Configuration);
    configuration->settings = *settings;
    configuration->settings.launch = g_strdup(settings->launch);
    configuration->settings.arguments = g_strdupv(settings->arguments);
    configuration->settings.nvcc_flags = g_strdupv(settings->nvcc_flags);
    return configuration;
}

Configuration *configuration_ref(const Configuration *configuration)
{
    return g_atomic_rc_box_acquire((Configuration *)configuration);
}

static void configuration_clear(Configuration *configuration)
{
    configuration_release(configuration);
    g_free(configuration->settings.launch);
    g_strfreev(configuration->settings.arguments);
    g_strfreev(configuration->settings.nvcc_flags);
}

void configuration_unref(Configuration *configuration)
{
    g_atomic_rc_box_release_full(configuration, (GDestroyNotify)configuration_clear);
}

const Settings *configuration_settings(const Configuration *configuration)
{
    return &configuration->settings;
}

Examiner *configuration_examiner(Configuration *configuration)
{
    if (configuration->examiner == NULL)
        configuration->examiner = examiner_new(&configuration->settings);
    return configuration->examiner;
}

void configuration_release(Configuration *configuration)
{
    g_clear_pointer(&configuration->examiner, examiner_free);
}
