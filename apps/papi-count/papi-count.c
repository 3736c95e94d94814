/* Does this PAPI really count on this machine? Does work whose count is known, and compares.
 *
 * papi_avail is no test of that: it can list events that fail when used, and a counter that starts can
 * still be wrong (https://github.com/icl-utk-edu/papi/issues/160). */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { TURNS = 100000000, PAGES = 20000, READS = 20000 };

static double nanoseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return 1e9 * now.tv_sec + now.tv_nsec;
}

/* Each piece of work returns the count that it should cause. */

static double branches(void) {
  long left = TURNS; /* in assembly, so that no compiler can change the two instructions of a turn */
#if defined(__x86_64__)
  __asm__ volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
#elif defined(__aarch64__)
  __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(left) : : "cc");
#else
#error "the counted loop is written for x86-64 and AArch64"
#endif
  return TURNS;
}

static double instructions(void) { return 2 * branches(); }

static double cpu_time(void) {
  const double start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  for (int i = 0; i < 5; ++i)
    branches();
  return nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start;
}

static double page_faults(void) {
  const size_t page = sysconf(_SC_PAGESIZE), bytes = PAGES * page;
  char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    perror("mmap");
    exit(1);
  }
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  for (size_t at = 0; at < bytes; at += page)
    ((volatile char *)memory)[at] = 1;
  munmap(memory, bytes);
  return PAGES;
}

static const struct test {
  const char *name, *event;
  int in_hardware;
  double (*work)(void);
} tests[] = {
    {"instructions", "PAPI_TOT_INS", 1, instructions},
    {"branches", "PAPI_BR_INS", 1, branches},
    {"cpu-time", "perf::TASK-CLOCK", 0, cpu_time},
    {"page-faults", "perf::PAGE-FAULTS", 0, page_faults},
};

/* PAPI gives one message for several causes, so ask the kernel directly. */
static const char *culprit(const struct test *test) {
  struct perf_event_attr request = {.size = sizeof request, .exclude_kernel = 1, .exclude_hv = 1};
  request.type = test->in_hardware ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
  request.config = test->in_hardware ? PERF_COUNT_HW_INSTRUCTIONS : PERF_COUNT_SW_TASK_CLOCK;
  if (syscall(SYS_perf_event_open, &request, 0, -1, -1, 0) >= 0)
    return "the kernel can count, but this PAPI does not know the event on this CPU";
  if (errno == EACCES || errno == EPERM)
    return "the kernel forbids counting; see perf_event_paranoid";
  return test->in_hardware ? "the kernel offers no hardware counters" : "the kernel offers no counters";
}

static void must(int status, const struct test *test) {
  if (status == PAPI_OK)
    return;
  printf("error: cannot count %s: %s (PAPI: %s)\n", test->event, culprit(test), PAPI_strerror(status));
  exit(1);
}

static void run(const struct test *test) {
  int events = PAPI_NULL;
  long long counted, ignored;

  must(PAPI_create_eventset(&events), test);
  must(PAPI_add_named_event(events, test->event), test);
  must(PAPI_start(events), test);
  const double expected = test->work();
  must(PAPI_read(events, &counted), test);

  const double start = nanoseconds(CLOCK_MONOTONIC);
  for (int i = 0; i < READS; ++i)
    must(PAPI_read(events, &ignored), test);
  const double read_time = (nanoseconds(CLOCK_MONOTONIC) - start) / READS;
  must(PAPI_stop(events, &ignored), test);

  printf("%s: counted %lld, expected %.0f\n", test->event, counted, expected);
  printf("Off by %.3f %%\n", 100 * fabs(counted / expected - 1));
  printf("One read takes %.1f ns\n", read_time);
}

int main(int argc, char **argv) {
  if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT) {
    puts("error: PAPI did not start; is the library the one that this program was compiled with?");
    return 1;
  }
  const int version = PAPI_get_opt(PAPI_LIB_VERSION, NULL);
  printf("PAPI %d.%d.%d on %s\n", PAPI_VERSION_MAJOR(version), PAPI_VERSION_MINOR(version),
         PAPI_VERSION_REVISION(version), PAPI_get_hardware_info()->model_string);

  for (size_t i = 0; argc == 2 && i < sizeof tests / sizeof *tests; ++i)
    if (strcmp(argv[1], tests[i].name) == 0) {
      run(&tests[i]);
      return 0;
    }
  puts("usage: papi-count instructions|branches|cpu-time|page-faults");
  return 2;
}
