/* Makes a report and sends it where the settings say. */
#ifndef SHIM_OUTPUT_DELIVER_H
#define SHIM_OUTPUT_DELIVER_H

#include "tracker/analysis/report.h"

enum delivery {
    WITHOUT_TEXT,
    WITH_TEXT
};

/* Call it with signals blocked. Any end but END_RUNNING makes it the last. */
void deliver_report(enum process_end end, enum delivery delivery);
/* After END_EXEC, when the exec has failed: the trace and the reports go on. */
void deliver_resume(void);
/* Prints the out-of-memory findings and saves the files. */
void deliver_alert(void);
/* For text that goes elsewhere. */
void deliver_name_frames(void);
void deliver_forget(void);

#endif
