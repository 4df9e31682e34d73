/* The self-test of one device: known amounts are allocated and freed under the library. */
#ifndef TOOLS_CLI_DOCTOR_SELF_TEST_H
#define TOOLS_CLI_DOCTOR_SELF_TEST_H

#include "tracker/base/buffer.h"

/* From the best to the worst. */
enum verdict {
    VERDICT_SEEN,
    VERDICT_NO_OWN_FIGURE, /* memtrack counted, but NVML has no figure for the process */
    VERDICT_NOT_TRIED,     /* the device could not be used */
    VERDICT_NVML_WRONG,
    VERDICT_MEMTRACK_WRONG,
    VERDICTS
};

/* Runs it in a child, and adds what was found to `said`. `library` is NULL if it does not load. */
enum verdict self_test_run(int ordinal, const char *library, bool with_nvml, struct buffer *said);

/* In that child, which is this command started again, it runs the test and exits. */
void self_test_enter_if_child(void);

#endif
