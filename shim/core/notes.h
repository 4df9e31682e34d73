/* Tells the report what could not be seen. A note is not an event: it waits for the first one. */
#ifndef SHIM_CORE_NOTES_H
#define SHIM_CORE_NOTES_H

enum note_weight {
    NOTE_ONLY,
    NOTE_INEXACT
};

/* The same text counts once. */
__attribute__((format(printf, 2, 3))) void note(enum note_weight weight, const char *format, ...);
void notes_publish(void);

/* For notes that hold in a forked child too: those about a look-up. */
__attribute__((format(printf, 1, 2))) void note_blind_spot(const char *format, ...);

#endif
