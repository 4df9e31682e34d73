#include "tools/cli/doctor/probe.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/cli/doctor/nvidia.h"
#include "tracker/base/os.h"
#include "tracker/settings.h"

/* False if the time ran out first. */
static bool collect(int descriptor, unsigned seconds, struct buffer *said)
{
    for (struct timeout timeout = timeout_of(seconds * SECOND); timeout_remains(&timeout);) {
        struct pollfd input = {.fd = descriptor, .events = POLLIN};
        char bytes[1024];
        ssize_t length;

        if (poll(&input, 1, TIMEOUT_STEP / MILLISECOND) <= 0)
            continue;
        if ((length = read(descriptor, bytes, sizeof bytes)) <= 0)
            return true;
        buffer_add(said, bytes, (size_t)length);
    }
    return false;
}

static _Noreturn void be_probe(probe_function *function, const char *argument, int output)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    setvbuf(stdout, NULL, _IONBF, 0);
    _exit(function(argument) ? EXIT_SUCCESS : EXIT_FAILURE);
}

int probe_status(probe_function *function, const char *argument, unsigned seconds,
                 struct buffer *said)
{
    int ends[2] = {-1, -1}, status = -1;
    pid_t child;

    fflush(stdout);
    signal(SIGCHLD, SIG_DFL);
    child = pipe2(ends, O_CLOEXEC) ? -1 : fork();
    if (!child)
        be_probe(function, argument, ends[1]);
    if (child < 0)
        buffer_format(said, "cannot be checked: %s\n", strerror(errno));
    close(ends[1]);
    if (child > 0 && !collect(ends[0], seconds, said)) {
        kill(child, SIGKILL); /* not waited for: it may be stuck inside the kernel */
        buffer_format(said, "\ngave no answer in %u s\n", seconds);
    } else if (child > 0 && waitpid(child, &status, 0) == child && WIFSIGNALED(status)) {
        buffer_format(said, "\ncrashed: %s\n", strsignal(WTERMSIG(status)));
    }
    close(ends[0]);
    return status != -1 && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

bool probe(probe_function *function, const char *argument, unsigned seconds, struct buffer *said)
{
    return probe_status(function, argument, seconds, said) == EXIT_SUCCESS;
}

static void *load(const char *name)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    struct link_map *map;

    if (!library)
        printf("not found: %s\n", dlerror());
    else
        puts(dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) ? name : map->l_name);
    return library;
}

bool probe_shared_library(const char *name)
{
    return load(name);
}

static void print_device(void *driver, int ordinal)
{
    char name[128] = "";
    size_t capacity = 0;
    int device = 0;

    CALL(driver, cuDeviceGet, int *, int)(&device, ordinal);
    CALL(driver, cuDeviceGetName, char *, int, int)(name, sizeof name - 1, device);
    CALL(driver, cuDeviceTotalMem_v2, size_t *, int)(&capacity, device);
    printf(PROBE_DEVICE "%d %s, %s, %s\n", ordinal, name, format_size(capacity).text,
           nvidia_uuid(driver, device).text);
}

/* None of these calls makes a context. */
bool probe_driver(const char *unused)
{
    void *driver = load(DRIVER_NAME);
    int version = 0, count = 0, error;

    (void)unused;
    if (!driver)
        return false;
    if (!CALL(driver, cuDriverGetVersion, int *)(&version))
        printf("for CUDA %d.%d\n", version / 1000, version % 1000 / 10);
    if ((error = CALL(driver, cuInit, unsigned)(0))) {
        printf("does not start: %s\n", nvidia_error(driver, error));
        return false;
    }
    CALL(driver, cuDeviceGetCount, int *)(&count);
    for (int i = 0; i < count; i++)
        print_device(driver, i);
    return count;
}

bool probe_nvml(const char *uuid)
{
    void *nvml = load(NVML_NAME);
    static struct reading reading;
    int error;

    if (!nvml)
        return false;
    if ((error = CALL(nvml, nvmlInit_v2, void)())) {
        printf("does not start: error %d\n", error);
        return false;
    }
    if (!*uuid)
        return true;
    if ((error = nvidia_read_usage(nvml, uuid, &reading)))
        printf("has no figure for the first device: error %d\n", error);
    return true; /* it answers; each device's self-test says what is missed there */
}

/* By descriptor, so that any path will do. */
bool probe_use_library(const char *library)
{
    int descriptor = open(library, O_RDONLY);
    char text[64];

    if (descriptor < 0) {
        printf("cannot be read: %s\n", strerror(errno));
        return false;
    }
    for (size_t i = 0; i < setting_count; i++) {
        snprintf(text, sizeof text, SETTING_PREFIX "%s", setting_table[i].name);
        unsetenv(text);
    }
    snprintf(text, sizeof text, "/proc/self/fd/%d", descriptor);
    return setenv("LD_PRELOAD", text, 1) == 0;
}

/* The loader only complains of a preload that it cannot use, so success is silence. */
bool probe_preload(const char *library)
{
    if (!probe_use_library(library) || !freopen("/dev/null", "w", stdout))
        return false;
    execl("/proc/self/exe", "memtrack", "--version", (char *)NULL);
    perror("cannot be checked");
    return false;
}

/* The current folder is taken off the path, so that nothing in it is imported. */
#define PYTHON_START "import sys\nsys.path = [p for p in sys.path if p]\n"

static bool run_python(const char *script)
{
    execlp("python3", "python3", "-c", script, (char *)NULL);
    execlp("python", "python", "-c", script, (char *)NULL);
    puts("not found on PATH");
    return false;
}

/* Importing PyTorch takes seconds, so its version is read from its metadata. */
bool probe_python(const char *unused)
{
    (void)unused;
    return run_python(PYTHON_START "print(sys.executable)\n"
                                   "print('version ' + sys.version.split()[0])\n"
                                   "try:\n"
                                   "    from importlib.metadata import version\n"
                                   "    print('PyTorch ' + version('torch'))\n"
                                   "except ImportError:\n"
                                   "    print('" PROBE_NO_TORCH "')\n");
}

bool probe_python_stack(const char *library)
{
    if (!probe_use_library(library))
        return false;
    setenv(SETTING_PREFIX "NVML", "off", 1);
    return run_python(PYTHON_START
                      "from ctypes import CDLL, c_size_t, c_void_p\n"
                      "def " PROBE_FUNCTION "():\n"
                      "    CDLL(None).memtrack_alloc(b'probe', 0, c_void_p(4096), c_size_t(4096))\n"
                      "" PROBE_FUNCTION "()\n");
}
