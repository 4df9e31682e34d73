/* Prints where look-ups in the driver lead, one line each: `QUESTION=ANSWER`, and a star after the
 * answer if it came wrapped. Needs no GPU. With -DWITH_RUNTIME it has a runtime make them. */
#include <link.h>

#include "tests/support/case.h"

static void *(*unwrap)(void *);

/* The name of the driver's function that a pointer leads to, or NULL. */
static const char *destination(void *function, bool *wrapped)
{
    void *target = unwrap ? unwrap(function) : function;
    Dl_info info;

    *wrapped = target != function;
    if (!dladdr(target, &info) || !strstr(info.dli_fname, "/libcuda.so"))
        return NULL;
    return info.dli_saddr == target ? info.dli_sname : NULL;
}

#ifdef WITH_RUNTIME
#include <cuda_runtime_api.h>

/* The runtime keeps what it looked up in its own data, whether or not cuInit then succeeds. */
static int print_runtime_table(struct dl_phdr_info *module, size_t size, void *runtime_path)
{
    (void)size;
    if (strcmp(module->dlpi_name, runtime_path) != 0)
        return 0;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        void **words = as_pointer((module->dlpi_addr + segment->p_vaddr) & -sizeof(void *));
        for (size_t word = 0; word < segment->p_memsz / sizeof(void *); word++) {
            bool wrapped;
            const char *name = destination(words[word], &wrapped);
            if (name)
                printf("slot %d %zu=%s%s\n", i, word, name, wrapped ? "*" : "");
        }
    }
    return 1;
}

static void runtime(void)
{
    struct link_map *module;
    void *address = NULL;
    int number = 0;
    Dl_info info;

    unwrap = dlsym(RTLD_DEFAULT, "memtrack_unwrap");
    driver_symbol("cuInit"); /* keeps the driver loaded if the runtime gives up on it */
    printf("cudaMalloc=%d\n", cudaMalloc(&address, MiB));
    printf("cudaFree=%d\n", cudaFree(address));
    printf("cudaMallocAsync=%d\n", cudaMallocAsync(&address, MiB, NULL));
    printf("cudaFreeAsync=%d\n", cudaFreeAsync(address, NULL));
    printf("cudaGetLastError=%d\n", cudaGetLastError());
    printf("cudaGetDeviceCount=%d\n", cudaGetDeviceCount(&number));
    OK(cudaDriverGetVersion(&number));
    printf("driver=%d\n", number);
    REQUIRE(dladdr1((void *)cudaGetDeviceCount, &info, (void **)&module, RTLD_DL_LINKMAP));
    REQUIRE(dl_iterate_phdr(print_runtime_table, module->l_name));
}

MAIN(CASE(runtime))
#else

struct answer {
    int code, status;
    void *function;
};

static char untouched;

static void print_answer(struct answer answer)
{
    bool wrapped;
    const char *name = destination(answer.function, &wrapped);

    if (!name)
        name = answer.function == &untouched ? "untouched" : answer.function ? "elsewhere" : "null";
    printf("=%d %d %s%s\n", answer.code, answer.status, name, wrapped ? "*" : "");
}

static CUresult (*first_form)(const char *, void **, int, cuuint64_t);
static CUresult (*second_form)(const char *, void **, int, cuuint64_t, int *);

/* Prints only the versions at which the answer changes. */
static void ask_every_version(int form, const char *name, int flags)
{
    struct answer last = {.code = -1};

    for (int major = 0; major <= 14; major++) {
        for (int version = major * 1000; version < major * 1000 + 100; version += 10) {
            struct answer now = {.status = -1, .function = &untouched};
            if (form == 1)
                now.code = first_form(name, &now.function, version, flags);
            else
                now.code = second_form(name, &now.function, version, flags, &now.status);
            if (now.code == last.code && now.status == last.status && now.function == last.function)
                continue;
            printf("form%d %s version %d flags %d", form, name, version, flags);
            print_answer(now);
            last = now;
        }
    }
}

/* The argument is a file of names, one on each line. */
static void driver(void)
{
    void *handle = dlopen("libcuda.so.1", RTLD_NOW);
    FILE *names = fopen(case_argument, "r");
    char name[256];

    REQUIRE(handle && names);
    unwrap = dlsym(RTLD_DEFAULT, "memtrack_unwrap");
    first_form = driver_symbol("cuGetProcAddress");
    second_form = driver_symbol("cuGetProcAddress_v2");
    while (fgets(name, sizeof name, names)) {
        name[strcspn(name, "\n")] = '\0';
        dlerror();
        void *function = dlsym(handle, name);
        bool failed = dlerror();
        printf("dlsym %s", name);
        print_answer((struct answer){.code = failed, .function = function});
        for (int flags = 0; flags <= 3; flags++) {
            ask_every_version(1, name, flags);
            ask_every_version(2, name, flags);
        }
    }
    fclose(names);
}

static void driver_file(void)
{
    Dl_info info;

    REQUIRE(dladdr(driver_symbol("cuInit"), &info));
    printf("%s\n", info.dli_fname);
}

MAIN(CASE(driver), CASE(driver_file))
#endif
