/* `ticks TRACE` writes peaks at times that no real job can be made to hit. */
#include <err.h>

#include "tests/support/writer.h"
#include "tests/unit/events.h"

#define MiB (UINT64_C(1) << 20)
#define AT(microseconds) .time = (microseconds)*UINT64_C(1000)

static struct writer writer;

int main(int argc, char **argv)
{
    const struct event events[] = {
        /* Gone within its own microsecond. */
        ALLOC(1, 1 << 30, 10 * MiB, AT(1000)),
        FREE(1 << 30, AT(1000)),
        /* Outdone by a thread that read the clock before the peak, and was late to say so. */
        ALLOC(1, 1 << 30, 40 * MiB, AT(2000)),
        FREE(1 << 30, AT(2001)),
        ALLOC(1, 1 << 30, 100 * MiB, AT(1999)),
    };
    struct event device;

    if (argc != 2)
        errx(2, "usage: ticks TRACE");
    writer_open(&writer, argv[1], 0);
    device = writer_device(&writer, 1024 * MiB);
    writer_add(&writer, &device);
    for (size_t i = 0; i < COUNT_OF(events); i++)
        writer_add(&writer, &events[i]);
    writer_close(&writer);
    return 0;
}
