/* Runs one rank of a program, and writes what it used as JSON.
 *
 *   perfstudy-usage FOLDER RANK GPUS PROGRAM [ARGUMENT...]
 *
 * An energy counter belongs to a node or a GPU, so the first rank to claim one reads it. GPUS is the case's count on
 * one node. If more are visible, the program gets to see only the first so many, and the others are not metered. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef SYSFS
#define SYSFS "/sys"
#endif
#ifndef POLL_MS
#define POLL_MS 5000 /* a RAPL counter wraps after some minutes */
#endif
enum { MOST_METERS = 64, PATH = 4096 };

struct meter {
    const char *part; /* node, cpu or gpu */
    char file[PATH];
    void *gpu;
    double joules_per_count, wraps_at, last, counted;
    int broken;
};

static struct meter meters[MOST_METERS];
static int meter_count;
static const char *folder;
static char host[256];
static char narrowed_gpus[MOST_METERS * 100]; /* for CUDA_VISIBLE_DEVICES, or empty to leave that alone */
static int (*gpu_energy)(void *, unsigned long long *);

static int read_number(const char *file, double *value) {
    FILE *stream = fopen(file, "r");
    int found = stream && fscanf(stream, "%lf", value) == 1;
    if (stream) fclose(stream);
    return found;
}

static int read_meter(const struct meter *meter, double *value) {
    unsigned long long millijoules;
    if (!meter->gpu) return read_number(meter->file, value);
    if (gpu_energy(meter->gpu, &millijoules)) return 0;
    *value = (double)millijoules;
    return 1;
}

static void add_meter(const char *part, const char *file, void *gpu, double joules_per_count, double wraps_at) {
    if (meter_count == MOST_METERS) return;
    struct meter *meter = &meters[meter_count++];
    *meter = (struct meter){.part = part, .gpu = gpu, .joules_per_count = joules_per_count, .wraps_at = wraps_at};
    snprintf(meter->file, PATH, "%s", file);
    meter->broken = !read_meter(meter, &meter->last);
}

static void poll_meters(void) {
    for (struct meter *meter = meters; meter < meters + meter_count; meter++) {
        double now;
        meter->broken |= !read_meter(meter, &now);
        if (meter->broken) continue;
        meter->broken = now < meter->last && !meter->wraps_at;
        meter->counted += now - meter->last + (now < meter->last ? meter->wraps_at : 0);
        meter->last = now;
    }
}

static int claim(const char *what) {
    char file[PATH];
    snprintf(file, PATH, "%s/.claimed.%s.%s", folder, host, what);
    int descriptor = open(file, O_CREAT | O_EXCL | O_WRONLY, 0666);
    return descriptor >= 0 && !close(descriptor);
}

/* Packages and their memory. Other zones are parts of these, or hold them. */
static void add_rapl(void) {
    glob_t zones;
    if (glob(SYSFS "/class/powercap/intel-rapl:*", 0, NULL, &zones)) return;
    for (size_t zone = 0; zone < zones.gl_pathc; zone++) {
        char file[PATH], name[64] = "";
        double wraps_at = 0;
        snprintf(file, PATH, "%s/name", zones.gl_pathv[zone]);
        FILE *stream = fopen(file, "r");
        if (!stream) continue;
        int named = fscanf(stream, "%63s", name) == 1;
        fclose(stream);
        if (!named || (strncmp(name, "package", 7) && strcmp(name, "dram"))) continue;
        snprintf(file, PATH, "%s/max_energy_range_uj", zones.gl_pathv[zone]);
        read_number(file, &wraps_at);
        snprintf(file, PATH, "%s/energy_uj", zones.gl_pathv[zone]);
        add_meter("cpu", file, NULL, 1e-6, wraps_at);
    }
    globfree(&zones);
}

/* Return a GPU's place among the visible ones, or -1. */
static int place_of(unsigned index, const char *uuid) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    char list[PATH], number[16];
    if (!visible) return (int)index;
    snprintf(list, PATH, "%s", visible);
    snprintf(number, sizeof number, "%u", index);
    int place = 0;
    for (char *entry = strtok(list, ", "); entry; entry = strtok(NULL, ", "), place++)
        if (!strcmp(entry, number) || (strlen(entry) > 4 && !strncmp(entry, uuid, strlen(entry)))) return place;
    return -1;
}

static void add_nvml(int wanted) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW), *gpu;
    if (!library) return;
    int (*start)(void) = dlsym(library, "nvmlInit_v2");
    int (*count_gpus)(unsigned *) = dlsym(library, "nvmlDeviceGetCount_v2");
    int (*gpu_at)(unsigned, void **) = dlsym(library, "nvmlDeviceGetHandleByIndex_v2");
    int (*uuid_of)(void *, char *, unsigned) = dlsym(library, "nvmlDeviceGetUUID");
    gpu_energy = dlsym(library, "nvmlDeviceGetTotalEnergyConsumption");
    unsigned count = 0;
    char uuid[96];
    if (!start || !count_gpus || !gpu_at || !uuid_of || !gpu_energy || start() || count_gpus(&count)) return;
    static char chosen[MOST_METERS][sizeof uuid];
    int has_more = 0;
    for (unsigned index = 0; index < count; index++) {
        int place = gpu_at(index, &gpu) || uuid_of(gpu, uuid, sizeof uuid) ? -1 : place_of(index, uuid);
        has_more |= place >= wanted;
        if (place < 0 || place >= wanted || place >= MOST_METERS) continue;
        strcpy(chosen[place], uuid);
        if (claim(uuid)) add_meter("gpu", "", gpu, 1e-3, 0);
    }
    for (int place = 0; has_more && place < MOST_METERS && *chosen[place]; place++)
        strcat(strcat(narrowed_gpus, place ? "," : ""), chosen[place]);
}

static void find_meters(int gpus) {
    const char *whole_node = SYSFS "/cray/pm_counters/energy"; /* it holds CPUs and GPUs */
    double unused;
    if (read_number(whole_node, &unused)) {
        if (claim("node")) add_meter("node", whole_node, NULL, 1, 0);
        return;
    }
    if (gpus) add_nvml(gpus);
    if (claim("cpu")) add_rapl();
}

/* A part whose counter failed or stood still is null. */
static void write_energy(FILE *out) {
    const char *parts[] = {"node", "cpu", "gpu"}, *separator = "";
    for (int part = 0; part < 3; part++) {
        double joules = 0;
        int found = 0, broken = 0;
        for (struct meter *meter = meters; meter < meters + meter_count; meter++) {
            if (strcmp(meter->part, parts[part])) continue;
            found = 1, broken |= meter->broken || !meter->counted;
            joules += meter->counted * meter->joules_per_count;
        }
        if (!found) continue;
        fprintf(out, broken ? "%s\"%s\": null" : "%s\"%s\": %.6f", separator, parts[part], joules);
        separator = ", ";
    }
}

static double seconds_of(struct timeval time) { return time.tv_sec + time.tv_usec / 1e6; }

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    if (argc < 5) return fprintf(stderr, "usage: %s FOLDER RANK GPUS PROGRAM...\n", argv[0]), 2;
    folder = argv[1];
    gethostname(host, sizeof host - 1);
    sigset_t awaited, before;
    int signals[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2}, status;
    sigemptyset(&awaited);
    for (size_t index = 0; index < sizeof signals / sizeof *signals; index++) sigaddset(&awaited, signals[index]);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    signal(SIGCHLD, SIG_DFL);

    /* The child is made first, or its peak memory would include that of the GPU's library. */
    int gate[2];
    pid_t child = pipe2(gate, O_CLOEXEC) ? -1 : fork();
    if (child < 0) return perror("perfstudy-usage"), 126;
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(gate[1]);
        FILE *from_parent = fdopen(gate[0], "r");
        if (from_parent && fgets(narrowed_gpus, sizeof narrowed_gpus, from_parent))
            setenv("CUDA_VISIBLE_DEVICES", narrowed_gpus, 1);
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvp(argv[4], argv + 4);
        return perror(argv[4]), 127;
    }
    find_meters(atoi(argv[3]));
    double started = now();
    dprintf(gate[1], "%s", narrowed_gpus);
    close(gate[1]);

    struct rusage used;
    for (pid_t ended; (ended = wait4(child, &status, WNOHANG, &used)) != child;) {
        if (ended < 0) return perror("perfstudy-usage"), 126;
        int got = sigtimedwait(&awaited, NULL, &(struct timespec){POLL_MS / 1000, POLL_MS % 1000 * 1000000L});
        if (got > 0 && got != SIGCHLD) kill(child, got);
        if (got < 0) poll_meters();
    }
    double elapsed = now() - started;
    poll_meters();

    char file[PATH];
    snprintf(file, PATH, "%s/usage.%d.json", folder, atoi(argv[2]));
    FILE *out = fopen(file, "w");
    if (!out) return perror(file), 126;
    fprintf(out, "{\"usage\": 1, \"rank\": %d, \"host\": \"%s\", \"elapsed\": %.6f,\n", atoi(argv[2]), host, elapsed);
    fprintf(out, " \"user_time\": %.6f, \"system_time\": %.6f, \"max_rss_kib\": %ld,\n", seconds_of(used.ru_utime),
            seconds_of(used.ru_stime), used.ru_maxrss);
    fprintf(out, " \"minor_faults\": %ld, \"major_faults\": %ld,\n", used.ru_minflt, used.ru_majflt);
    fprintf(out, " \"voluntary_switches\": %ld, \"involuntary_switches\": %ld,\n \"joules\": {", used.ru_nvcsw,
            used.ru_nivcsw);
    write_energy(out);
    fprintf(out, "}}\n");
    if (fclose(out)) return perror(file), 126;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
