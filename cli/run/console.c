#include "run/console.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "media/system.h"

enum { BAR_CELLS = 30, FIRST_DRAW_MS = 1000, REDRAW_MS = 100 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t stop;
    pthread_t thread;
    bool running, stopping;
    atomic_bool drawn;
    cli_progress (*measure)(void *user);
    void *user;
} bar = {.lock = PTHREAD_MUTEX_INITIALIZER, .stop = PTHREAD_COND_INITIALIZER};

void cli_console_abandon(void) {
    static const char wipe[] = "\r\033[K";
    if (atomic_exchange(&bar.drawn, false))
        io_write_fully(STDERR_FILENO, wipe, sizeof wipe - 1);
}

/* A file's name may hold a line break, or a sequence that would drive the terminal. */
static void defuse(char *text, char spared) {
    for (; *text; text++)
        if (((unsigned char)*text < ' ' || *text == '\177') && *text != spared)
            *text = '?';
}

void cli_console_print(char *lines) {
    defuse(lines, '\n');
    pthread_mutex_lock(&bar.lock);
    cli_console_abandon();
    fprintf(stderr, "%s\n", lines);
    pthread_mutex_unlock(&bar.lock);
}

void cli_console_say(const char *format, ...) {
    char line[2 * sizeof(sfu_error)] = "sfumato: ";
    size_t start = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + start, sizeof line - start, format, arguments);
    va_end(arguments);
    defuse(line, '\0');
    cli_console_print(line);
}

static void draw(cli_progress progress, double elapsed) {
    char line[160], cells[BAR_CELLS + 1] = "", left[32] = "";
    double fraction = progress.fraction < 1 ? progress.fraction : 1;
    if (fraction < 0) {
        snprintf(line, sizeof line, "%s, %.0f s", progress.detail, elapsed);
    } else {
        for (int i = 0; i < BAR_CELLS; i++)
            cells[i] = i < (int)(fraction * BAR_CELLS) ? '#' : '.';
        if (fraction > 0.001) {
            long seconds = (long)(elapsed * (1 - fraction) / fraction + 0.5);
            snprintf(left, sizeof left, "%ld:%02ld left", seconds / 60, seconds % 60);
        }
        snprintf(line, sizeof line, "%3d%% [%s] %s  %s", (int)(fraction * 100), cells, left,
                 progress.detail);
    }
    /* A line that wrapped could not be drawn over. */
    struct winsize window;
    bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    atomic_store(&bar.drawn, true);
    fprintf(stderr, "\r%.*s\033[K", sized ? window.ws_col - 1 : 79, line);
}

static void *keep_drawing(void *unused) {
    double start = cli_now();
    pthread_mutex_lock(&bar.lock);
    while (!bar.stopping) {
        double elapsed = cli_now() - start;
        if (elapsed * 1000 >= FIRST_DRAW_MS)
            draw(bar.measure(bar.user), elapsed);
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += REDRAW_MS * 1000000L;
        until.tv_sec += until.tv_nsec / 1000000000L;
        until.tv_nsec %= 1000000000L;
        pthread_cond_timedwait(&bar.stop, &bar.lock, &until);
    }
    cli_console_abandon();
    pthread_mutex_unlock(&bar.lock);
    return unused;
}

void cli_console_start_bar(cli_progress (*measure)(void *user), void *user) {
    bar.measure = measure;
    bar.user = user;
    bar.stopping = false;
    bar.running =
        isatty(STDERR_FILENO) && pthread_create(&bar.thread, NULL, keep_drawing, NULL) == 0;
}

void cli_console_stop_bar(void) {
    if (!bar.running)
        return;
    pthread_mutex_lock(&bar.lock);
    bar.stopping = true;
    pthread_cond_signal(&bar.stop);
    pthread_mutex_unlock(&bar.lock);
    pthread_join(bar.thread, NULL);
    bar.running = false;
}
