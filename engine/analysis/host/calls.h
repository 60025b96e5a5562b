/* What the runtime's functions do to streams and buffers. */
#pragma once

typedef enum {
    HOST_ACCESS, /* the host's own load or store */
    HOST_OTHER,  /* any other call; its stream is unknown */
    HOST_LAUNCH,
    HOST_COPY,
    HOST_FILL,
    HOST_ALLOCATE,
    HOST_RELEASE,
    HOST_WAIT, /* for its stream; for the device if it takes none */
    HOST_WAIT_FOR_EVENT,
    HOST_RECORD,
    HOST_AWAIT, /* its stream waits for an event */
    HOST_DESTROY,
} HostRole;

/* Arguments count from 1; 0 is none. Work that takes no stream goes into the default one. */
typedef struct {
    const char *name; /* `*` is any text */
    HostRole role;
    unsigned stream, writes, reads, size, event;
    const char *twin; /* the function that takes a stream after the same arguments; or NULL */
    const char
        *setter; /* the function that gives its handle, the first argument, a stream; or NULL */
} RuntimeCall;

/* NULL if there is no row for that function. */
const RuntimeCall *host_call_named(const char *name);
