#include "tracker/settings.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracker/base/escape.h"
#include "tracker/base/os.h"
#include "tracker/events/launch.h"

#define SMALLEST_RING (UINT64_C(64) << 10)
#define LARGEST_RING (UINT64_C(1) << 30)
#define SMALLEST_TRACE (UINT64_C(64) << 10)
#define DEFAULT_TRACE_MAX (UINT64_C(1) << 30)
#define SHORTEST_INTERVAL (100 * MILLISECOND)
#define DEFAULT_RING (UINT64_C(1) << 20)

enum {
    DEFAULT_DEPTH = 128
};

static bool is_one_of(struct span text, const char *const *words)
{
    while (*words && !span_is(text, *words))
        words++;
    return *words;
}

static bool is_letter(char letter)
{
    return (letter | ' ') >= 'a' && (letter | ' ') <= 'z';
}

/* One letter is missing, extra or wrong, or two are swapped. */
static bool is_slip_for(struct span text, const char *word)
{
    size_t length = strlen(word), same = 0;

    for (; text.length && length && (*text.start | ' ') == word[same]; text.length--, length--)
        text.start++, same++;
    for (word += same; text.length && length; text.length--, length--) {
        if ((text.start[text.length - 1] | ' ') != word[length - 1])
            break;
    }
    if (text.length == 2 && length == 2)
        return (text.start[0] | ' ') == word[1] && (text.start[1] | ' ') == word[0];
    return text.length <= 1 && length <= 1;
}

/* A bare word that is more likely a guess at a keyword than the name of a file. */
static bool looks_like_keyword(struct span text)
{
    static const char *const keywords[] = {"stdout", "stderr", "alerts"};
    static const char *const guesses[] = {"-",    "console", "terminal", "tty",     "screen",
                                          "null", "quiet",   "silent",   "default", NULL};

    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (is_slip_for(text, keywords[i]) && !memchr(text.start, '/', text.length))
            return true;
    }
    return is_one_of(text, guesses);
}

/* Whether the path is there, up to the end of the name that holds this letter. */
static bool exists_through(const char *text, size_t length, size_t letter)
{
    char path[PATH_MAX];

    while (letter < length && text[letter] != '/')
        letter++;
    memcpy(path, text, letter);
    path[letter] = '\0';
    return !access(path, F_OK);
}

/* ~user, $NAME, a lone quote or a redirection: no shell has read the value. */
static bool is_meant_for_shell(const char *text, size_t length)
{
    if ((*text == '~' && length > 1 && text[1] != '/') || strchr("\"'>|&", *text) ||
        strchr("\"'", text[length - 1]))
        return true;
    for (size_t i = 0; i + 1 < length; i++) {
        if (text[i] == '$' &&
            (strchr("{(", text[i + 1]) || (text[i + 1] >= 'A' && text[i + 1] <= 'Z')) &&
            !exists_through(text, length, i))
            return true;
    }
    return false;
}

/* As in %j or %02r. */
static bool is_placeholder(struct span text, size_t percent)
{
    size_t at = percent + 1;

    while (at < text.length && text.start[at] >= '0' && text.start[at] <= '9')
        at++;
    return at < text.length && is_letter(text.start[at]) &&
           (at == percent + 1 || at + 1 == text.length || !is_letter(text.start[at + 1]));
}

/* With `allows_percent`, any other % stands for itself. */
static bool parse_path(struct span text, char *path, bool allows_percent)
{
    if (!text.length || text.length >= PATH_MAX || looks_like_keyword(text) ||
        is_meant_for_shell(text.start, text.length))
        return false;
    for (size_t i = 0; i < text.length; i++) {
        char next = i + 1 < text.length ? text.start[i + 1] : ' ';

        if (text.start[i] == '%' && strchr(PATTERN_LETTERS, next))
            i++;
        else if (text.start[i] == '%' && (!allows_percent || is_placeholder(text, i)))
            return false;
    }
    memcpy(path, text.start, text.length);
    path[text.length] = '\0';
    return true;
}

static bool parse_file(struct span text, char *path)
{
    if (span_is(text, "stdout") || span_is(text, "-"))
        text = span_trimmed("/dev/stdout");
    else if (span_is(text, "stderr"))
        text = span_trimmed("/dev/stderr");
    return parse_path(text, path, false);
}

static bool parse_report(struct span text, void *field)
{
    static const char *const guesses[] = {"2", "err", "json", "text", "html", "all", NULL};
    struct report_setting *report = field;
    bool on = true;

    if (span_is(text, "stderr") || parse_switch(text, &on))
        report->to = on ? TO_STDERR : TO_NOWHERE;
    else if (span_is(text, "alerts") || span_is(text, "alert") || span_is(text, REPORT_BY_LAUNCHER))
        report->to = TO_ALERTS;
    else if (!is_one_of(text, guesses) && parse_file(text, report->pattern))
        report->to = TO_FILE;
    else
        return false;
    report->is_by_launcher = span_is(text, REPORT_BY_LAUNCHER);
    return true;
}

/* "off" means no files, not a folder of that name; "on" names no folder. */
static bool parse_folder(struct span text, void *field)
{
    static const char *const streams[] = {"/dev/stdout", "/dev/stderr", NULL};
    bool on;

    if (parse_switch(text, &on))
        return !on;
    return span_is(text, "/dev/null") ||
           (!is_one_of(text, streams) && parse_path(text, field, true));
}

static bool parse_ring(struct span text, void *field)
{
    uint64_t bytes;

    if (!parse_size(text, &bytes) || bytes < SMALLEST_RING || bytes > LARGEST_RING)
        return false;
    *(uint64_t *)field = bytes;
    return true;
}

static bool parse_on_off(struct span text, void *field)
{
    return parse_switch(text, field);
}

static bool parse_stacks(struct span text, void *field)
{
    unsigned *kinds = field;
    bool on = true;

    if (span_is(text, "python"))
        *kinds = STACKS_PYTHON;
    else if (span_is(text, "native"))
        *kinds = STACKS_NATIVE;
    else if (span_is(text, "all") || parse_switch(text, &on))
        *kinds = on ? STACKS_PYTHON | STACKS_NATIVE : 0;
    else
        return false;
    return true;
}

static bool parse_depth(struct span text, void *field)
{
    uint64_t depth;

    if (!parse_count(text, &depth) || depth < 1 || depth > DEEPEST_STACK)
        return false;
    *(unsigned *)field = (unsigned)depth;
    return true;
}

static bool is_off(struct span text)
{
    bool on;

    return parse_switch(text, &on) && !on;
}

static bool parse_kernels(struct span text, void *field)
{
    uint64_t count = 0;

    if (!is_off(text) && (!parse_count(text, &count) || count > MOST_LAUNCHES))
        return false;
    *(unsigned *)field = (unsigned)count;
    return true;
}

static bool parse_metrics(struct span text, void *field)
{
    bool on;

    return parse_switch(text, &on) ? !on : parse_file(text, field);
}

static bool parse_trace_max(struct span text, void *field)
{
    uint64_t bytes;

    if (!parse_size(text, &bytes) || bytes < SMALLEST_TRACE)
        return false;
    *(uint64_t *)field = bytes;
    return true;
}

static bool parse_interval(struct span text, void *field)
{
    uint64_t interval;

    if (!parse_duration(text, &interval) || interval < SHORTEST_INTERVAL)
        return is_off(text);
    *(uint64_t *)field = interval;
    return true;
}

/* Not those that end, stop or fault a job: a handler of ours would change what they do. */
static bool parse_signal(struct span text, void *field)
{
    static const struct {
        const char *name;
        int number;
    } signals[] = {{"usr1", SIGUSR1}, {"usr2", SIGUSR2},   {"hup", SIGHUP},
                   {"urg", SIGURG},   {"winch", SIGWINCH}, {"pwr", SIGPWR}};
    uint64_t number = 0;

    if (!parse_count(text, &number) && text.length > 3 &&
        span_is((struct span){text.start, 3}, "sig"))
        text = (struct span){text.start + 3, text.length - 3};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        if (span_is(text, signals[i].name) || number == (uint64_t)signals[i].number) {
            *(int *)field = signals[i].number;
            return true;
        }
    }
    if (number < (uint64_t)SIGRTMIN || number > (uint64_t)SIGRTMAX)
        return is_off(text);
    *(int *)field = (int)number;
    return true;
}

#define A_PATH "that may hold %p (pid), %r (rank), %h (host) and %%, but no ~user or $NAME"
#define FIELD(name) offsetof(struct settings, name)

const struct setting setting_table[] = {
    {"REPORT", "stderr, stdout, off, alerts, or a path such as ./report " A_PATH, "stderr",
     parse_report, FIELD(report)},
    {"OUTPUT", "the path of a folder, such as ./traces, " A_PATH, "no files", parse_folder,
     FIELD(output)},
    {"RING", "a size from 64KiB to 1GiB", "1MiB", parse_ring, FIELD(ring)},
    {"STACKS", "all, python, native or off", "all", parse_stacks, FIELD(stacks)},
    {"DEPTH", "a count from 1 to 1024", "128", parse_depth, FIELD(depth)},
    {"TENSORS", "on or off", "on", parse_on_off, FIELD(tensors)},
    {"HOLDERS", "on or off", "on", parse_on_off, FIELD(holders)},
    {"LIMIT", "a size of 1MiB or more, a share such as 50%, or a list such as 0:20GiB,1:8GiB",
     "none", limits_parse, FIELD(limit)},
    {"KERNELS", "a count of launches to keep, up to 1000000", "0", parse_kernels, FIELD(kernels)},
    {"NVML", "on or off", "on", parse_on_off, FIELD(nvml)},
    {"NVTX", "on or off", "off", parse_on_off, FIELD(nvtx)},
    {"TRACE_MAX", "a size of 64KiB or more", "1GiB", parse_trace_max, FIELD(trace_max)},
    {"SIGNAL",
     "USR1, USR2, HUP, URG, WINCH, PWR, or the number of one of those or of a real-time signal",
     "none", parse_signal, FIELD(signal)},
    {"INTERVAL", "a time of 100ms or more, such as 30s or 5m", "none", parse_interval,
     FIELD(interval)},
    {"METRICS", "stdout, stderr, or a path such as ./job.prom " A_PATH, "none", parse_metrics,
     FIELD(metrics)},
    {"HANDLERS", "on or off", "on", parse_on_off, FIELD(handlers)},
};
const size_t setting_count = COUNT_OF(setting_table);

static const struct setting *find(const char *name, size_t length)
{
    for (size_t i = 0; i < setting_count; i++) {
        if (strlen(setting_table[i].name) == length && !memcmp(setting_table[i].name, name, length))
            return &setting_table[i];
    }
    return NULL;
}

static void complain(struct buffer *out, const char *assignment, const struct setting *setting)
{
    buffer_add_text(out, "memtrack: ignoring ");
    escape_terminal(out, assignment, true);
    if (setting) {
        buffer_format(out, ": expected %s; using the default (%s)\n", setting->accepted,
                      setting->by_default);
        return;
    }
    buffer_add_text(out, ": no such setting; the settings are");
    for (size_t i = 0; i < setting_count; i++)
        buffer_format(out, "%s " SETTING_PREFIX "%s", i ? "," : "", setting_table[i].name);
    buffer_add_text(out, "\n");
}

void settings_mention_bare_word(const struct settings *settings, struct buffer *out)
{
    const char *path = settings->report.pattern, *end = path;
    struct stat status;

    while (is_letter(*end) || *end == ',')
        end++;
    if (settings->report.to == TO_FILE && !*end && (stat(path, &status) || S_ISREG(status.st_mode)))
        buffer_format(
            out,
            "memtrack: " SETTING_PREFIX
            "REPORT=%s is not stderr, stdout, off or alerts, so the report goes to the file ./%s\n",
            path, path);
}

static void read_one(struct settings *settings, const char *assignment, struct buffer *complaints)
{
    const char *name = assignment + strlen(SETTING_PREFIX), *equals = strchr(name, '=');
    const struct setting *setting;
    struct span value;

    if (!equals || !(value = span_trimmed(equals + 1)).length)
        return;
    setting = find(name, (size_t)(equals - name));
    if (!setting || !setting->parse(value, (char *)settings + setting->offset))
        complain(complaints, assignment, setting);
}

void settings_read(struct settings *settings, char *const *environment, struct buffer *complaints)
{
    settings->ring = DEFAULT_RING;
    settings->stacks = STACKS_NATIVE | STACKS_PYTHON;
    settings->trace_max = DEFAULT_TRACE_MAX;
    settings->depth = DEFAULT_DEPTH;
    settings->tensors = settings->holders = settings->nvml = settings->handlers = true;
    for (; environment && *environment; environment++) {
        if (**environment == 'M' && !strncmp(*environment, SETTING_PREFIX, strlen(SETTING_PREFIX)))
            read_one(settings, *environment, complaints);
    }
}
