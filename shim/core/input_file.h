/* A file that is open for a moment, to read. None of these is a cancellation point. */
#ifndef SHIM_CORE_INPUT_FILE_H
#define SHIM_CORE_INPUT_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

struct input {
    int descriptor;
    struct stat status;
};

/* Only a regular file. */
bool input_open(struct input *input, const char *path);
/* Returns how many bytes it read: 0 at the end, and on an error. */
size_t input_read(const struct input *input, void *data, size_t bytes, uint64_t offset);
/* False once the host has closed the descriptor: its number may then be another file's. */
bool input_is_open(const struct input *input);
void input_close(const struct input *input);

#endif
