/* Crash reports, on standard error. They use no heap and a stack of their own, so they outlive
 * the damage that they describe. */
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unwind.h>

#include "runner/runner.h"

enum {
    HANDLER_STACK = 256 << 10, /* untouched, so it costs no memory until a crash */
    FRAME_LIMIT = 12,          /* so that the report fits in the last output that history keeps */
    WALK_LIMIT = 1 << 20,
    STACK_REACH = 64 << 10, /* a fault this near the stack pointer is the stack's end */
    STEP_TIMEOUT_SECONDS = 5,
};

struct stack_frame {
    uintptr_t address;
    unsigned repeats;
};

struct code_location {
    uintptr_t address, base;
    const char *path;
};

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};

static pthread_key_t stack_key;
static atomic_int reporter; /* the thread that writes the one report */
static sigjmp_buf next_step;
static const siginfo_t *fault;
static ucontext_t *interrupted_context;
static char signal_name[16];
static struct stack_frame frames[FRAME_LIMIT];
static size_t frame_count, frames_walked;
static uintptr_t stack_pointer;

/* glibc formats plain strings and numbers without locks or allocation. */
PRINTF(1, 2) static void say(const char *text, ...)
{
    static char line[512];
    va_list arguments;
    va_start(arguments, text);
    vsnprintf(line, sizeof line, text, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    line[length] = '\n';
    write_all(STDERR_FILENO, line, length + 1);
}

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *unused)
{
    (void)unused;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    if (!frame_count && !interrupted)
        return _URC_NO_REASON; /* still in the handler */
    if (!frame_count)
        stack_pointer = _Unwind_GetCFA(context);
    else if (!address || ++frames_walked == WALK_LIMIT)
        return _URC_END_OF_STACK;
    address -= !interrupted; /* a return address may lie past the end of its function */
    if (frame_count && frames[frame_count - 1].address == address)
        frames[frame_count - 1].repeats++;
    else if (frame_count < FRAME_LIMIT)
        frames[frame_count++] = (struct stack_frame){address, 1};
    else
        return _URC_END_OF_STACK;
    return _URC_NO_REASON;
}

static void walk_stack(void)
{
#ifdef __x86_64__
    /* A call through a bad pointer lands where no frame is known; its caller is on the stack. */
    greg_t *registers = interrupted_context->uc_mcontext.gregs;
    if (fault->si_signo == SIGSEGV && (greg_t)fault->si_addr == registers[REG_RIP]) {
        registers[REG_RIP] =
            *(greg_t *)registers[REG_RSP] - 1; /* NOLINT(performance-no-int-to-ptr) */
        registers[REG_RSP] += (greg_t)sizeof(greg_t);
    }
#endif
    _Unwind_Backtrace(note_frame, NULL);
}

static int find_library(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct code_location *location = context;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            location->address - library->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            location->base = library->dlpi_addr;
            location->path = library->dlpi_name;
            return 1;
        }
    }
    return 0;
}

static void say_frame(size_t index)
{
    struct code_location location = {.address = frames[index].address, .path = "?"};
    dl_iterate_phdr(find_library, &location);
    bool own = !*location.path;
    uintptr_t address = location.address - location.base;
    char function[301] = "?", repeats[32] = "";
    image_name_function(own ? "/proc/self/exe" : location.path, address, function, sizeof function);
    if (frames[index].repeats > 1)
        snprintf(repeats, sizeof repeats, ", %u times", frames[index].repeats);
    say("  #%zu %s (%s+0x%zx)%s", index, function, own ? "molt-runner" : path_name(location.path),
        (size_t)address, repeats);
}

static void say_report(void)
{
    uintptr_t address = (uintptr_t)fault->si_addr;
    bool overflow = fault->si_signo == SIGSEGV &&
                    address - stack_pointer + STACK_REACH < 2 * (size_t)STACK_REACH;
    if (fault->si_code <= 0)
        say("crash: %s", signal_name);
    else
        say("crash: %s at address 0x%zx%s", signal_name, (size_t)address,
            overflow ? " (stack overflow)" : "");
    for (size_t i = 0; i < frame_count; i++)
        say_frame(i);
}

static void tell_hooks(void)
{
    events_emit(MOLT_FAULT, signal_name);
}

/* Any step may fault in turn, or wait for a lock that will never be free. The rest still run. */
static void attempt(void (*step)(void))
{
    alarm(STEP_TIMEOUT_SECONDS);
    if (!sigsetjmp(next_step, 1))
        step();
    alarm(0);
}

static void on_step_timeout(int number)
{
    if (reporter == gettid())
        siglongjmp(next_step, 1);
    tgkill(getpid(), reporter, number);
}

/* The replacement needs this domain's ports and locks, and its clients must not wait for it.
 * The line is made without base/members.h, since the heap may be what is broken. */
static void hold_for_debugger(int number)
{
    static char line[128];
    snprintf(line, sizeof line,
             "\n{\"jsonrpc\":\"2.0\",\"method\":\"crashed\",\"params\":{\"signal\":%d}}\n", number);
    if (!write_all(DOMAIN_REQUESTS_FD, line, strlen(line)))
        return;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    close_range(0, ~0U, 0);
    raise(SIGSTOP);
}

static void on_fault(int number, siginfo_t *information, void *context)
{
    int first = 0;
    if (!atomic_compare_exchange_strong(&reporter, &first, gettid())) {
        if (first == gettid())
            siglongjmp(next_step, 1);
        for (;;)
            pause();
    }
    fault = information;
    interrupted_context = context;
    snprintf(signal_name, sizeof signal_name, "SIG%s", sigabbrev_np(number));
    signal(SIGALRM, on_step_timeout);
    attempt(walk_stack);
    attempt(say_report);
    if (in_domain_process())
        attempt(tell_hooks);
    if (this_domain.holds_on_crash && in_domain_process())
        hold_for_debugger(number);
    signal(number, SIG_DFL);
    raise(number);
}

static void free_stack(void *stack)
{
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    munmap(stack, HANDLER_STACK);
}

void molt_watch_thread(molt_domain *domain)
{
    (void)domain;
    stack_t stack;
    if (sigaltstack(NULL, &stack) < 0 || !(stack.ss_flags & SS_DISABLE))
        return;
    stack = (stack_t){.ss_size = HANDLER_STACK};
    stack.ss_sp = mmap(NULL, HANDLER_STACK, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack.ss_sp == MAP_FAILED)
        return;
    sigaltstack(&stack, NULL);
    pthread_setspecific(stack_key, stack.ss_sp);
}

void crash_init(void)
{
    pthread_key_create(&stack_key, free_stack);
    molt_watch_thread(&this_domain);
    struct sigaction action = {.sa_sigaction = on_fault,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < COUNT(fault_signals); i++)
        sigaction(fault_signals[i], &action, NULL);
}
