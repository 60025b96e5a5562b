#pragma once

#define UNRACE_VERSION "1.0.0"
