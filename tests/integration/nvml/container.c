/* Plays a scene among other processes. Sizes are in MiB, and NVML sees nothing between two dots.
 *
 *   @N    use device N                         x         release its context
 *   +N    allocate; mN for managed memory      -         free the latest block
 *   a=N   neighbour a (to h) takes N, or goes  a=twin+N  and also what we take
 *   a:N   its pid is N, or a:ours              !N        the driver holds N for us, unseen
 *   .     wait for a sample                    fork      a child plays the rest
 *   sN    allocate N blocks of 1 MiB and a byte
 *   late  from here on, NVML has no answer before a context either */
#include <sys/wait.h>
#include <unistd.h>

#include "tests/integration/nvml/watched.h"

enum {
    FIRST_PID = 1 << 23,
    LISTINGS_IN_A_SAMPLE = 4 /* at most, of one device */
};

static struct sim_neighbour *neighbours;
static CUdeviceptr blocks[64];
static size_t block_count;
static int ordinal, devices;
static bool is_late;

/* A report asks for a sample, and an event keeps them coming if NVML seemed too slow for that. */
static void await_sample(void)
{
    void (*report)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "memtrack_report");
    void (*end_step)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "memtrack_step");
    uint64_t enough = nvml_log().listings + 2ULL * LISTINGS_IN_A_SAMPLE * devices + 1;

    SIM_NVML(sim_nvml_resume)();
    for (; nvml_log().listings < enough; usleep(1000)) {
        end_step();
        report();
    }
    SIM_NVML(sim_nvml_pause)();
}

/* NVML answers until the context is there. */
static void make_context(void)
{
    SIM_NVML(sim_nvml_mute_from)(is_late ? 0 : 1);
    SIM_NVML(sim_nvml_resume)();
    use_device(ordinal);
    SIM_NVML(sim_nvml_pause)();
    SIM_NVML(sim_nvml_mute_from)(UINT64_MAX);
}

static void change_neighbour(const char *word)
{
    struct sim_neighbour *neighbour = &neighbours[word[0] - 'a'];
    bool is_twin = strncmp(word + 2, "twin", 4) == 0;
    unsigned long number = strtoul(word + (is_twin ? 6 : 2), NULL, 10);

    if (word[1] == ':') {
        neighbour->pid = strcmp(word + 2, "ours") ? number : (unsigned)getpid();
        return;
    }
    neighbour->bytes = number * MiB;
    neighbour->is_twin = is_twin;
}

static void fork_and_wait(void)
{
    int status;
    pid_t child = fork();

    if (child == 0)
        return;
    EXPECT(waitpid(child, &status, 0), child);
    exit(status ? EXIT_FAILURE : EXIT_SUCCESS);
}

static void play(const char *word)
{
    size_t number = strtoul(word + 1, NULL, 10);

    if (strcmp(word, "fork") == 0) {
        fork_and_wait();
    } else if (strcmp(word, "late") == 0) {
        is_late = true;
    } else if (*word == '@') {
        ordinal = (int)number;
        make_context();
        devices = ordinal < devices ? devices : ordinal + 1;
    } else if (*word == '+') {
        blocks[block_count++] = allocate(number * MiB);
    } else if (*word == 's') {
        while (number--)
            blocks[block_count++] = allocate(MiB + 1);
    } else if (*word == 'm') {
        OK(cuMemAllocManaged(&blocks[block_count++], number * MiB, CU_MEM_ATTACH_GLOBAL));
    } else if (*word == '-') {
        OK(cuMemFree(blocks[--block_count]));
    } else if (*word == '!') {
        SIM_NVML(sim_nvml_set_unseen)(number * MiB);
    } else if (*word == 'x') {
        OK(cuDevicePrimaryCtxRelease(ordinal));
    } else if (*word == '.') {
        await_sample();
    } else {
        change_neighbour(word);
    }
}

int main(int argc, char **argv)
{
    neighbours = SIM_NVML(sim_nvml_pause)();
    for (unsigned i = 0; i < SIM_NEIGHBOURS; i++)
        neighbours[i].pid = FIRST_PID + i;
    for (int i = 1; i < argc; i++)
        play(argv[i]);
    SIM_NVML(sim_nvml_resume)();
    return EXIT_SUCCESS;
}
