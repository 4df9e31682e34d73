/* Labels, and the layout of the text report. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/events.h"
#include "tests/unit/unit.h"
#include "tracker/analysis/build.h"
#include "tracker/analysis/findings/findings.h"
#include "tracker/analysis/labels.h"
#include "tracker/analysis/report.h"
#include "tracker/base/escape.h"
#include "tracker/ledger/ledger.h"
#include "tracker/render/text.h"

#define TORCH "/env/lib/python3.12/site-packages/torch/"
#define MODELS "/env/lib/python3.12/site-packages/transformers/"

static struct catalog catalog;

/* A frame with no line is native, and `file` is its binary. */
struct written_frame {
    const char *function, *file;
    uint32_t line;
};

static uint32_t stack_of(const char *owner, const struct written_frame *frames)
{
    struct stack *stack = calloc(1, sizeof *stack + 16 * sizeof *stack->frames);
    uint32_t id;

    stack->owner = catalog_add_name(&catalog, owner);
    for (; frames->function; frames++) {
        struct frame frame = {.function = catalog_add_name(&catalog, frames->function),
                              .line = frames->line};
        uint32_t file = catalog_add_name(&catalog, frames->file);

        if (frames->line)
            frame.file = file;
        else
            frame.binary = catalog_add_binary(&catalog, (struct binary){file, 0});
        stack->frames[stack->count++] = catalog_add_frame(&catalog, frame);
    }
    id = catalog_add_stack(&catalog, stack);
    free(stack);
    return id;
}
#define STACK(...) stack_of("pytorch", (const struct written_frame[]){__VA_ARGS__, {0}})

static void expect_label(uint32_t stack, const char *what, const char *place)
{
    struct label label;

    label_of(&label, &catalog, stack, 0);
    ck_assert_str_eq(label.what, what);
    ck_assert_str_eq(label.place, place);
}

START_TEST(labels_skip_the_framework_and_generated_code)
{
    expect_label(STACK({"Linear.forward", TORCH "nn/linear.py", 9},
                       {"forward", "<eval_with_key>.3", 4},
                       {"LlamaMLP.forward", MODELS "modeling_llama.py", 155},
                       {"__init__", "<string>", 2}, {"main", "/home/train.py", 41}),
                 "LlamaMLP.forward", "modeling_llama.py:155 < train.py:41");
    expect_label(STACK({"AdamW.step", TORCH "optim/adamw.py", 9}, {"main", "/home/train.py", 45}),
                 "AdamW.step", "train.py:45");
    expect_label(STACK({"Module.to", TORCH "nn/module.py", 9}, {"<module>", "<string>", 3}),
                 "Module.to", "<string>:3");
    expect_label(STACK({"Net.__init__.<locals>.<genexpr>", "net.py", 7}), "Net.__init__",
                 "net.py:7");
}
END_TEST

START_TEST(labels_name_autograd_nodes_and_native_functions)
{
    expect_label(
        STACK({"at::empty()", "libtorch_cpu.so", 0},
              {"torch::autograd::generated::MmBackward0::apply(x&&)", "libtorch_cpu.so", 0},
              {"torch::autograd::Engine::evaluate_function(y)", "libtorch_cpu.so", 0}),
        "backward", "MmBackward0");
    expect_label(STACK({"at::empty()", "libtorch_cpu.so", 0},
                       {"c10d::detail::Reducer::autograd_hook(size_t)", "libtorch_cpu.so", 0},
                       {"torch::autograd::Engine::evaluate_function(y)", "libtorch_cpu.so", 0}),
                 "backward", "Reducer::autograd_hook");
    expect_label(STACK({"post_backward", TORCH "distributed/fsdp/hooks.py", 12},
                       {"torch::autograd::Engine::evaluate_function(y)", "libtorch_cpu.so", 0}),
                 "backward", "hooks.py:12");
    expect_label(
        STACK({"(anonymous namespace)::grow<std::pair<int, void (*)()>>(int)", "/opt/solver", 0},
              {"main", "/opt/solver", 0}),
        "grow", "solver < main");
}
END_TEST

/* Five of each kind that is given, all from one stack. */
static void add_findings(struct report *report, const enum finding_kind *kinds, size_t count)
{
    uint32_t stack = STACK({"Trainer.training_step", MODELS "trainer.py", 4020},
                           {"main", "/home/fine_tune_the_model.py", 141});

    report->findings.count = 0;
    for (size_t i = 0; i < 5 * count; i++) {
        struct finding finding = {.kind = kinds[i / 5], .bytes = 1 << 20, .stack = stack};

        expect(vector_push(&report->findings, finding));
    }
}

static struct buffer crowded_report(struct text_style style, const enum finding_kind *kinds,
                                    size_t count)
{
    struct ledger *ledger = calloc(1, sizeof *ledger);
    struct process process = {.pid = 4194304, .rank = 99999, .duration = 1000000};
    struct buffer text = {0};
    struct report report;
    char name[200];

    for (size_t word = 0; word < COMMAND_WORDS; word++)
        memset(process.command[word], 'c', 200);
    ledger->catalog = &catalog;
    ledger_apply(ledger, &EVENT(STEP, .steps = 1000000));
    for (uint32_t site = 1; site < 50; site++) {
        uint32_t stack;

        snprintf(name, sizeof name, "\033[2J\n\xff\u6f22\u5b57%0150u", site);
        stack = stack_of(site % 2 ? name : "nccl",
                         (const struct written_frame[]){{name, name, site}, {0}});
        ledger_apply(ledger, &EVENT(DEVICE, .device = 1, .capacity = 1 << 30,
                                    .name = catalog_add_name(&catalog, name)));
        ledger_apply(ledger, &EVENT(CONTEXT, .device = 1, .stack = stack));
        ledger_apply(ledger,
                     &ALLOC(1, site << 20, site << 10, .stack = stack, .time = site * 1000,
                            .scope = catalog_add_scope(
                                &catalog, (struct scope){0, catalog_add_name(&catalog, name)})));
    }
    report_build(&report, ledger, &catalog, &process);
    add_findings(&report, kinds, count);
    report_add_note(&report, "some blocks went uncounted", true);
    report_write_text(&report, style, &text);
    report_free(&report);
    ledger_free(ledger);
    free(ledger);
    return text;
}

/* Checks the width and the characters too. */
static size_t count_lines(const char *text, bool unicode)
{
    size_t lines = 0, column = 0;

    for (const char *at = text; *at;) {
        uint32_t character;
        size_t length = utf8_decode(at, &character);

        expect(length && (unicode || character < 0x80) && (character >= ' ' || *at == '\n'));
        column = *at == '\n' ? 0 : column + 1 + (character >= 0x4e00);
        lines += *at == '\n';
        ck_assert_msg(column <= 100, "too wide:\n%s", text);
        at += length;
    }
    return lines;
}

START_TEST(a_device_fits_one_screen_whatever_its_names)
{
    for (int style = 0; style < 4; style++) {
        bool unicode = style & 1, is_full = style & 2;
        struct buffer text = crowded_report(
            (struct text_style){.unicode = unicode, .is_full = is_full, .has_trace = true}, NULL,
            0);

        ck_assert_msg(count_lines(text.data, unicode) <= (is_full ? 45 : 25), "%s", text.data);
        expect_equal(strstr(text.data, "\u2588") != NULL, unicode);
        buffer_free(&text);
    }
}
END_TEST

/* The sum of the table's rows, which are all in KiB, less its total. */
static double excess_of_rows(const char *text)
{
    const char *row = strstr(text, "When most was in use");
    double sum = 0;

    for (int sign = -1; !strncmp(row = strchr(row, '\n') + 1, "    ", 4); sign = 1) {
        char *unit;
        double size = strtod(row, &unit);

        sum += sign * size * (unit[1] == 'M' ? 1024 : 1);
    }
    return sum;
}

START_TEST(findings_take_their_lines_from_the_table_and_errors_are_never_hidden)
{
    static const enum finding_kind kinds[] = {FINDING_USE_AFTER_FREE, FINDING_DEVICE_ERROR,
                                              FINDING_BAD_FREE,       FINDING_LEAK,
                                              FINDING_BYPASS,         FINDING_CHURN};

    for (size_t first = 0; first < COUNT_OF(kinds); first++) {
        size_t count = COUNT_OF(kinds) - first, told = 0;
        struct buffer text = crowded_report((struct text_style){0}, kinds + first, count);
        struct buffer full =
            crowded_report((struct text_style){.is_full = true}, kinds + first, count);
        char words[64];

        ck_assert_msg(count_lines(text.data, false) <= 25, "%s", text.data);
        for (size_t i = first; i < COUNT_OF(kinds); i++) {
            size_t in_full = 0;

            snprintf(words, sizeof words, "\n%s  ", finding_kind_name(kinds[i]));
            ck_assert_msg(strstr(text.data, words) || (i > 2 && i > first), "%s", text.data);
            for (const char *at = text.data; (at = strstr(at + 1, words));)
                told++;
            for (const char *at = full.data; (at = strstr(at + 1, words));)
                in_full++;
            expect_equal(in_full, 5);
        }
        snprintf(words, sizeof words, "\n%zu more findings (", 5 * count - told);
        ck_assert_msg(strstr(text.data, words), "%s", text.data);
        expect(strstr(text.data, "may be wrong") && strstr(text.data, "went uncounted"));
        /* The total is rounded to a tenth of a MiB. */
        ck_assert_double_eq_tol(excess_of_rows(text.data), 0, 52);
        buffer_free(&text);
        buffer_free(&full);
    }
}
END_TEST

START_TEST(colour_needs_a_terminal_and_unicode_a_locale)
{
    struct buffer text = crowded_report((struct text_style){.colour = true}, NULL, 0);

    ck_assert_ptr_nonnull(strstr(text.data, "\033[1m"));
    buffer_free(&text);
    clearenv();
    setenv("LANG", "en_GB.UTF-8", 1);
    ck_assert(text_style_for(true).colour && !text_style_for(false).colour);
    ck_assert(text_style_for(false).unicode);
    setenv("NO_COLOR", "1", 1);
    setenv("LC_ALL", "C", 1);
    ck_assert(!text_style_for(true).colour && !text_style_for(true).unicode);
}
END_TEST

SUITE("text", labels_skip_the_framework_and_generated_code,
      labels_name_autograd_nodes_and_native_functions, a_device_fits_one_screen_whatever_its_names,
      findings_take_their_lines_from_the_table_and_errors_are_never_hidden,
      colour_needs_a_terminal_and_unicode_a_locale)
