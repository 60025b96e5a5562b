/* All that depends on the processor. Arguments that were changed are put back when the call ends,
 * since code may count on the kernel to keep them. */
#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "engine/overlay/overlay.h"

typedef struct user_regs_struct Registers;
typedef unsigned long long Register;

static bool transfer(const Thread *thread, int request, long set, void *bytes, size_t size)
{
    return ptrace(request, thread->id, set, &(struct iovec){bytes, size}) == 0;
}

static void store(const Thread *thread, Registers *registers)
{
    transfer(thread, PTRACE_SETREGSET, NT_PRSTATUS, registers, sizeof *registers);
}

#if defined(__x86_64__)

static Register *argument_in(Registers *r, int index)
{
    return (Register *[]){&r->rdi, &r->rsi, &r->rdx, &r->r10, &r->r8, &r->r9}[index];
}

static Register *result_in(Registers *registers)
{
    return &registers->rax;
}

static long number_in(const Registers *registers)
{
    return (long)registers->orig_rax;
}

static void set_number(Thread *thread, int number)
{
    thread->changed.orig_rax = number;
}

static void step_back(Registers *registers)
{
    registers->rax = registers->orig_rax;
    registers->rip -= 2;
}

#elif defined(__aarch64__)

static Register *argument_in(Registers *registers, int index)
{
    return &registers->regs[index];
}

static Register *result_in(Registers *registers)
{
    return &registers->regs[0];
}

static long number_in(const Registers *registers)
{
    return (long)registers->regs[8];
}

static void set_number(Thread *thread, int number)
{
    transfer(thread, PTRACE_SETREGSET, NT_ARM_SYSTEM_CALL, &number, sizeof number);
}

static void step_back(Registers *registers)
{
    registers->pc -= 4;
}

#else
#error "CUDA runs on x86-64 and on 64-bit Arm"
#endif

long thread_enter(Thread *thread)
{
    if (!transfer(thread, PTRACE_GETREGSET, NT_PRSTATUS, &thread->entered, sizeof(Registers)))
        return -1;
    thread->changed = thread->entered;
    thread->on_exit = NULL;
    return number_in(&thread->entered);
}

void thread_exit(Thread *thread)
{
    void (*on_exit)(Thread *, long) = thread->on_exit;
    thread->on_exit = NULL;
    if (on_exit != NULL &&
        transfer(thread, PTRACE_GETREGSET, NT_PRSTATUS, &thread->changed, sizeof(Registers)))
        on_exit(thread, (long)*result_in(&thread->changed));
}

uint64_t thread_argument(const Thread *thread, int index)
{
    return *argument_in((Registers *)&thread->entered, index);
}

void thread_set_result(Thread *thread, long result)
{
    Registers registers = thread->entered;
    *result_in(&registers) = result;
    store(thread, &registers);
}

void thread_repeat(Thread *thread)
{
    Registers registers = thread->entered;
    step_back(&registers);
    store(thread, &registers);
}

static void take_buffer(Thread *thread, long result)
{
    if (result < 0) {
        thread_set_result(thread, result);
        return;
    }
    thread->buffer = result;
    thread_repeat(thread);
}

void thread_set_argument(Thread *thread, int index, uint64_t value)
{
    if (thread->on_exit == take_buffer)
        return;
    *argument_in(&thread->changed, index) = value;
    thread->on_exit = thread_set_result;
    store(thread, &thread->changed);
}

/* Its stack will not do: some languages give a thread little, with others' data right below. */
static void make_buffer(Thread *thread)
{
    const long arguments[] = {
        0, THREAD_BUFFERS * PATH_MAX, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0};
    for (int index = 0; index < 6; index++)
        *argument_in(&thread->changed, index) = arguments[index];
    set_number(thread, SYS_mmap);
    thread->on_exit = take_buffer;
    store(thread, &thread->changed);
}

void thread_replace(Thread *thread, int index, int buffer, const void *bytes, size_t size)
{
    const uint64_t address = thread->buffer + buffer * PATH_MAX;
    if (thread->buffer == 0)
        make_buffer(thread);
    else if (thread_write(thread, address, bytes, size))
        thread_set_argument(thread, index, address);
    else
        thread_answer(thread, -EFAULT);
}

void thread_answer(Thread *thread, long result)
{
    thread->changed = thread->entered;
    thread->on_exit = NULL;
    set_number(thread, -1);
    *result_in(&thread->changed) = result;
    store(thread, &thread->changed);
}

static bool peek(const Thread *thread, uint64_t address, long *word)
{
    errno = 0;
    *word = ptrace(PTRACE_PEEKDATA, thread->id, address, NULL);
    return errno == 0;
}

/* How many of `size` bytes lie in the aligned word at `address`, which never spans two pages. */
static size_t part_in_word(uint64_t address, size_t size)
{
    const size_t room = sizeof(long) - address % sizeof(long);
    return size < room ? size : room;
}

bool thread_read(const Thread *thread, uint64_t address, void *bytes, size_t size)
{
    for (size_t done = 0, part = 0; done < size; done += part, address += part) {
        long word = 0;
        part = part_in_word(address, size - done);
        if (!peek(thread, address - address % sizeof word, &word))
            return false;
        memcpy((char *)bytes + done, (char *)&word + address % sizeof word, part);
    }
    return true;
}

bool thread_write(const Thread *thread, uint64_t address, const void *bytes, size_t size)
{
    for (size_t done = 0, part = 0; done < size; done += part, address += part) {
        long word = 0;
        const uint64_t aligned = address - address % sizeof word;
        part = part_in_word(address, size - done);
        if (part < sizeof word && !peek(thread, aligned, &word))
            return false;
        memcpy((char *)&word + (address - aligned), (const char *)bytes + done, part);
        if (ptrace(PTRACE_POKEDATA, thread->id, aligned, word) != 0)
            return false;
    }
    return true;
}

int thread_read_path(const Thread *thread, uint64_t address, char path[PATH_MAX])
{
    for (size_t done = 0, part = 0; done < PATH_MAX; done += part) {
        part = part_in_word(address + done, PATH_MAX - done);
        if (!thread_read(thread, address + done, path + done, part))
            return -EFAULT;
        if (memchr(path + done, '\0', part) != NULL)
            return 0;
    }
    return -ENAMETOOLONG;
}
