/* What the simulated runtime gets from cuGetExportTable. Like the real private tables, it is out
 * of an interposer's sight, and its calls are neither counted nor made to fail. */
#ifndef TOOLS_SIMULATOR_PRIVATE_H
#define TOOLS_SIMULATOR_PRIVATE_H

#include <stdbool.h>

#define SIM_CUDA_VERSION 13050
#define SIM_PRIVATE_TABLE_ID "simulated tables"

struct sim_thread_state {
    int device; /* of the current context, or -1 with none */
    bool primary;
    bool usable;
};

struct sim_private_table {
    struct sim_thread_state (*thread_state)(void);
    /* From now on, what a context takes with it stays in the books. */
    void (*begin_exit)(void);
};

#endif
