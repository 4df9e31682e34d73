/* Makes a report and sends it where the settings say. */
#ifndef SHIM_OUTPUT_REPORT_WRITER_H
#define SHIM_OUTPUT_REPORT_WRITER_H

#include "tracker/analysis/report.h"

enum delivery {
    WITHOUT_TEXT,
    WITH_TEXT
};

/* Call it with signals blocked. Any end but END_RUNNING makes it the last. */
void report_writer_write(enum process_end end, enum delivery delivery);
/* After END_EXEC, when the exec has failed: the trace and the reports go on. */
void report_writer_resume(void);
/* Prints the latest failure of that sort of memory, and saves the files. */
void report_writer_alert(bool is_pinned);
/* While they are held, an alert only saves the files. */
void report_writer_hold_alerts(bool are_held);
/* For text that goes elsewhere. */
void report_writer_name_frames(void);
/* Will the last report go where the alerts do? */
bool report_writer_follows_alerts(void);
/* As things stand, with its frames named, for a caller that writes it out by itself. */
void report_writer_take(struct report *report);

#endif
