/* Preload this library to learn how long a process waits for files and for a core. When it exits, it adds a line of
   JSON to $WAIT_TIMER_FILE. Only the initial thread's I/O counts, since that of others may overlap with work. */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

typedef long long Count;

enum { MOST_CPUS = 8192, KNOWN_FILES = 64, SHORT_NANOSECONDS = 50000, KNOWN_NANOSECONDS = 10000000 };

static Count started, io_nanoseconds, io_calls;
static pid_t process;
static __thread int is_timing __attribute__((tls_model("initial-exec")));

static Count now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* Pipes, sockets and terminals wait for other processes, which is no I/O. */
static int is_file(int descriptor)
{
    struct stat status;
    int error = errno, found = !fstat(descriptor, &status) && S_ISREG(status.st_mode);
    errno = error;
    return found;
}

/* Asking takes longer than a call that only fills a buffer, so such a call goes by a recent answer. */
static int was_on_a_file(int descriptor, Count entered, Count spent)
{
    static struct { int descriptor, is_file; Count asked; } known[KNOWN_FILES];
    __typeof__(&known[0]) last = &known[(unsigned)descriptor % KNOWN_FILES];
    if (spent > SHORT_NANOSECONDS || last->descriptor != descriptor || entered - last->asked > KNOWN_NANOSECONDS) {
        last->descriptor = descriptor;
        last->is_file = is_file(descriptor);
        last->asked = entered;
    }
    return last->is_file;
}

static int descriptor_of(FILE *stream)
{
    int error = errno, descriptor = stream ? fileno(stream) : -1;
    errno = error;
    return descriptor;
}

#define ON_FILE(descriptor) was_on_a_file((int)(descriptor), entered, spent)
#define ON_STREAM(stream) ON_FILE(descriptor_of((FILE *)(stream)))

#define TIME(call, counts)                                                                                 \
    if (!is_timing)                                                                                        \
        return call;                                                                                       \
    is_timing = 0;                                                                                         \
    Count entered = now();                                                                                 \
    long result = call;                                                                                    \
    Count spent = now() - entered;                                                                         \
    if (counts)                                                                                            \
        io_nanoseconds += spent, io_calls++;                                                               \
    is_timing = 1;                                                                                         \
    return result;

/* All their arguments are integers or addresses, so one signature forwards them. */
#define WORDS long a, long b, long c, long d, long e, long f
#define WRAP(name, before, after)                                                                          \
    long timed_##name(WORDS) __asm__(#name);                                                               \
    long timed_##name(WORDS)                                                                               \
    {                                                                                                      \
        static long (*real)(WORDS);                                                                        \
        if (!real)                                                                                         \
            real = (long (*)(WORDS))dlsym(RTLD_NEXT, #name);                                               \
        int was_a_file = is_timing && (before);                                                            \
        TIME(real(a, b, c, d, e, f), was_a_file && (after))                                                \
    }
#define ON_DESCRIPTOR(name) WRAP(name, 1, ON_FILE(a))

ON_DESCRIPTOR(read) ON_DESCRIPTOR(pread) ON_DESCRIPTOR(pread64) ON_DESCRIPTOR(readv) ON_DESCRIPTOR(preadv)
ON_DESCRIPTOR(write) ON_DESCRIPTOR(pwrite) ON_DESCRIPTOR(pwrite64) ON_DESCRIPTOR(writev) ON_DESCRIPTOR(pwritev)
ON_DESCRIPTOR(__read_chk) ON_DESCRIPTOR(fsync) ON_DESCRIPTOR(fdatasync) ON_DESCRIPTOR(ftruncate)
WRAP(open, 1, is_file((int)result)) WRAP(open64, 1, is_file((int)result)) WRAP(creat, 1, is_file((int)result))
WRAP(openat, 1, is_file((int)result)) WRAP(close, is_file((int)a), 1)
WRAP(fopen, 1, is_file(descriptor_of((FILE *)result))) WRAP(fopen64, 1, is_file(descriptor_of((FILE *)result)))
WRAP(fread, 1, ON_STREAM(d)) WRAP(__fread_chk, 1, ON_STREAM(e))
WRAP(fwrite, 1, ON_STREAM(d)) WRAP(fputs, 1, ON_STREAM(b))
WRAP(fgets, 1, ON_STREAM(c)) WRAP(fflush, 1, ON_STREAM(a))
WRAP(fclose, is_file(descriptor_of((FILE *)a)), 1)

static long printed(FILE *stream, const char *format, va_list values)
{
    TIME(vfprintf(stream, format, values), ON_STREAM(stream))
}

#define PRINT(name, ...)                                                                                   \
    int name(FILE *stream, __VA_ARGS__, ...)                                                               \
    {                                                                                                      \
        va_list values;                                                                                    \
        va_start(values, format);                                                                          \
        int result = (int)printed(stream, format, values);                                                 \
        va_end(values);                                                                                    \
        return result;                                                                                     \
    }
PRINT(fprintf, const char *format)
PRINT(__fprintf_chk, int flag, const char *format)

/* For the MPI timer. It returns the setting before. */
int wait_timer_switch(int is_on)
{
    int was_on = is_timing;
    is_timing = is_on;
    return was_on;
}

__attribute__((constructor)) static void start(void)
{
    started = now();
    process = getpid();
    is_timing = 1;
}

/* For each thread: the nanoseconds that it ran, and that it was ready to run but had no core. */
static void write_threads(FILE *out)
{
    cpu_set_t all[MOST_CPUS / CPU_SETSIZE] = {0}, own[MOST_CPUS / CPU_SETSIZE];
    const char *comma = "";
    DIR *tasks = opendir("/proc/self/task");
    fputs("\"threads\": [", out);
    for (struct dirent *task; tasks && (task = readdir(tasks));) {
        char path[300];
        Count ran, queued;
        snprintf(path, sizeof path, "/proc/self/task/%s/schedstat", task->d_name);
        FILE *file = task->d_name[0] == '.' ? NULL : fopen(path, "r");
        if (!file)
            continue;
        if (fscanf(file, "%lld %lld", &ran, &queued) == 2 && !sched_getaffinity(atoi(task->d_name), sizeof own, own)) {
            CPU_OR_S(sizeof all, all, all, own);
            fprintf(out, "%s[%lld, %lld]", comma, ran, queued);
            comma = ", ";
        }
        fclose(file);
    }
    fputs("], \"cpus\": [", out);
    comma = "";
    for (int cpu = 0; cpu < MOST_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof all, all))
            fprintf(out, "%s%d", comma, cpu), comma = ", ";
    fputs("]", out);
    if (tasks)
        closedir(tasks);
}

__attribute__((destructor)) static void report(void)
{
    static char line[1 << 18]; /* so that it is added in one write */
    const char *path = getenv("WAIT_TIMER_FILE");
    is_timing = 0;
    /* The child of a fork has a copy of its parent's totals. */
    FILE *out = path && getpid() == process ? fopen(path, "a") : NULL;
    if (!out)
        return;
    setvbuf(out, line, _IOFBF, sizeof line);
    fprintf(out, "{\"nanoseconds\": %lld, \"io_nanoseconds\": %lld, \"io_calls\": %lld, ", now() - started,
            io_nanoseconds, io_calls);
    write_threads(out);
    fputs("}\n", out);
    fclose(out);
}
