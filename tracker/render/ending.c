#include "tracker/render/ending.h"

#include "tracker/base/fatal_signals.h"

const char *end_in_words(const struct report *report)
{
    static const char *const ends[] = {
        [END_RUNNING] = "Now",        [END_EXIT] = "At exit", [END_KILLED] = "When killed",
        [END_SIGNAL] = "At a signal", [END_EXEC] = "At exec", [END_SNAPSHOT] = "At the end"};
#define X(name) [name] = "At " #name,
    static const char *const signals[STANDARD_SIGNALS] = {FATAL_SIGNALS(X)};
#undef X
    const char *at_signal = signals[report->process.signal];

    if (report->stops_early)
        return "Then";
    return at_signal ? at_signal : ends[report->process.end];
}
