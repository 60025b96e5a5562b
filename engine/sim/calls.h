/* Call paths. Every lane that came to a function by the same calls has its frame in the same rows,
 * so one shared Context takes the place of a stack of return addresses for each lane. */
#pragma once

#include "engine/sim/code.h"

typedef struct Calls Calls;

/* A position in the source, with the calls that led there. Equal stacks are one object. */
struct Stack {
    const Location *location;
    const Stack *caller; /* or NULL */
};

struct Context {
    const Context *parent;   /* NULL in a kernel */
    const Instruction *call; /* in the parent's function */
    const Function *function;
    unsigned base; /* the first row of the frame */
    unsigned depth;
    const Stack *stack; /* of the call; that of the outermost one if it is recursive */
};

Calls *calls_new(void);
const Context *calls_root(Calls *calls, Function *kernel);
/* Decodes the callee. NULL if the stack, or the room for contexts, would overflow. */
const Context *calls_enter(Calls *calls, const Context *parent, const Instruction *call,
                           Function *callee);
/* NULL if no line is known. */
const Stack *calls_stack(Calls *calls, const Context *context, const Instruction *instruction);

/* The answer to a question about a place in the code, which is asked only once. */
typedef bool (*Question)(Calls *calls, const Context *context, const Instruction *instruction);
bool calls_ask(Calls *calls, Question question, const Context *context,
               const Instruction *instruction);

/* Whether the first place comes before the second in the program's text, with calls inlined. */
bool context_precedes(const Context *first, const Instruction *at_first, const Context *second,
                      const Instruction *at_second);
/* The innermost location outside library headers; else the outermost; NULL for no stack. */
const Location *stack_user_location(const Stack *stack);
