/* Each thread runs alone from one barrier to the next, in rising order in even blocks and falling
 * order in odd ones, so a missing barrier reads what has not been written. Shared memory starts out
 * as NaN. */
#include "blocks.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { STACK_SIZE = 64 << 10, FINISHED = -1 };

struct mock_index threadIdx, blockIdx, blockDim;
unsigned char (*mock_shared)[];

void mock_abort(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("mock CUDA driver: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    abort();
}

void *mock_allocate(size_t bytes) {
    void *memory = memalign(256, bytes);
    if (!memory)
        mock_abort("out of memory");
    return memset(memory, 0xFF, bytes);
}

static void run_fibre(void);

#ifdef __x86_64__

/* swapcontext makes a system call, which would be most of the time spent. */
typedef struct context {
    void *stack;
} context;

void mock_switch(context *from, const context *to);
__asm__(".pushsection .text\n.hidden mock_switch\n.globl mock_switch\nmock_switch:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov (%rsi), %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n.popsection");

static void start_on(context *fibre, char *stack) {
    uintptr_t *frame = (uintptr_t *)(stack + STACK_SIZE) - 8;
    frame[6] = (uintptr_t)run_fibre;
    fibre->stack = frame;
}

#else

typedef ucontext_t context;
#define mock_switch swapcontext

static void start_on(context *fibre, char *stack) {
    getcontext(fibre);
    fibre->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    makecontext(fibre, run_fibre, 0);
}

#endif

static const mock_grid *running;
static context scheduler, fibres[MOCK_MOST_THREADS];
static bool has_started[MOCK_MOST_THREADS];
static _Alignas(16) char stacks[MOCK_MOST_THREADS][STACK_SIZE];

/* The line of the barrier that the last thread to run has reached. */
static int reached;

void mock_barrier(int line) {
    reached = line;
    mock_switch(&fibres[threadIdx.x], &scheduler);
}

/* Fibres never end, so no stack is ever abandoned with a sanitizer's marks on it. */
static void run_fibre(void) {
    for (;;) {
        running->kernel->call(running->buffers, running->arguments);
        mock_barrier(FINISHED);
    }
}

static void run_block(unsigned threads) {
    for (int first = 0; first != FINISHED;)
        for (unsigned i = 0; i < threads; i++) {
            unsigned thread = threadIdx.x = blockIdx.x % 2 ? threads - 1 - i : i;
            if (!has_started[thread])
                start_on(&fibres[thread], stacks[thread]);
            has_started[thread] = true;
            mock_switch(&scheduler, &fibres[thread]);
            if (i == 0)
                first = reached;
            if (reached != first)
                mock_abort("threads of one block diverge: one is at the barrier of line %d, "
                           "another at that of line %d (-1 is the end)",
                           first, reached);
        }
}

void mock_run_grid(const mock_grid *grid) {
    void *shared = mock_allocate(grid->shared_size);
    running = grid;
    mock_shared = shared;
    blockDim.x = grid->threads;
    for (blockIdx.x = 0; blockIdx.x < grid->blocks; blockIdx.x++) {
        memset(shared, 0xFF, grid->shared_size);
        run_block(grid->threads);
    }
    free(shared);
}
