/* Reads a buffer as elements. Their type is that of the kernel parameter or the variable that it
 * was last known by; one of unknown type is read as 32-bit words. */
#pragma once

#include "engine/model/outcome.h"
#include "engine/source/program.h"

/* NULL if the program does not show it. */
const Variable *buffer_variable(const Program *program, const Buffer *buffer);
const Type *buffer_element_type(const Variable *variable, const Buffer *buffer);

bool element_is_real(const Type *type);
double element_real(const Type *type, const char *at);
/* The caller frees the next two. */
char *element_format(const Type *type, const char *at);
/* "peaks[3]". An element that is not of the variable's own type is located by its byte; with no
 * variable, in the buffer of that number. */
char *element_locate(const Variable *variable, const Type *type, unsigned number, gsize offset);
