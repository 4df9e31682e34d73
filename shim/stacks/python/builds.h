/* The layout of each build. It is in a header so that the hot path can use it as constants. */
#ifndef SHIM_STACKS_PYTHON_BUILDS_H
#define SHIM_STACKS_PYTHON_BUILDS_H

#include "shim/stacks/python/layout.h"

/* clang-format off */
static const struct python_layout layouts[] = {
    {.minor = 9, .header = 16, .collecting = 816, .thread = {.top = 24},
     .frame = {.previous = 24, .code = 32, .position = 104},
     .code = {.first_line = 40, .file = 104, .name = 112, .lines = 120, .size = 176},
     .text = {.ascii_size = 48, .compact_size = 72, .kind_shift = 2}},
    {.minor = 10, .header = 16, .collecting = 816, .thread = {.top = 24},
     .frame = {.previous = 24, .code = 32, .position = 96},
     .code = {.first_line = 40, .file = 104, .name = 112, .lines = 120, .size = 176},
     .text = {.ascii_size = 48, .compact_size = 72, .kind_shift = 2}},
    {.minor = 11, .header = 16, .collecting = 848, .thread = {.top = 56, .cframe_top = 8},
     .frame = {.previous = 48, .code = 32, .position = 56, .owner = 69},
     .code = {.first_line = 72, .file = 112, .name = 128, .lines = 136, .size = 184,
              .first_traceable = 168},
     .text = {.ascii_size = 48, .compact_size = 72, .kind_shift = 2}},
    {.minor = 12, .header = 16, .collecting = 312, .thread = {.top = 56, .cframe_top = 0},
     .frame = {.previous = 8, .code = 0, .position = 56, .owner = 70},
     .code = {.first_line = 68, .file = 112, .name = 128, .lines = 136, .size = 192,
              .first_traceable = 176, .version = 92},
     .text = {.ascii_size = 40, .compact_size = 56, .kind_shift = 2}},
    {.minor = 13, .header = 16, .collecting = 7600, .thread = {.top = 72},
     .frame = {.previous = 8, .code = 0, .position = 56, .owner = 70},
     .code = {.first_line = 68, .file = 112, .name = 128, .lines = 136, .size = 200,
              .first_traceable = 184, .version = 92},
     .text = {.ascii_size = 40, .compact_size = 56, .kind_shift = 2}},
    {.minor = 13, .free_threaded = true, .header = 32, .collecting = 7600, .thread = {.top = 72},
     .frame = {.previous = 8, .code = 0, .position = 56, .owner = 70},
     .code = {.first_line = 84, .file = 128, .name = 144, .lines = 152, .size = 216,
              .first_traceable = 200, .version = 108},
     .text = {.ascii_size = 56, .compact_size = 72, .kind_shift = 2}},
    {.minor = 14, .header = 16, .collecting = 7600, .thread = {.top = 72},
     .frame = {.previous = 8, .code = 0, .position = 56, .owner = 74},
     .code = {.first_line = 68, .file = 112, .name = 128, .lines = 136, .size = 208,
              .first_traceable = 192, .version = 92},
     .text = {.ascii_size = 40, .compact_size = 56, .kind_shift = 2}},
    {.minor = 14, .free_threaded = true, .header = 32, .collecting = 7600, .thread = {.top = 72},
     .frame = {.previous = 8, .code = 0, .position = 56, .owner = 78, .copy_index = 72},
     .code = {.first_line = 84, .file = 128, .name = 144, .lines = 152, .size = 232,
              .first_traceable = 208, .version = 108, .copies = 224},
     .text = {.ascii_size = 56, .compact_size = 72, .kind_shift = 8}},
    {.minor = 15, .header = 16, .collecting = 7512, .rings = {11, 3}, .thread = {.top = 72},
     .frame = {.previous = 8, .code = 0, .position = 56, .owner = 74},
     .code = {.first_line = 68, .file = 112, .name = 128, .lines = 136, .size = 208,
              .first_traceable = 192, .version = 92},
     .text = {.ascii_size = 40, .compact_size = 56, .kind_shift = 2}},
    {.minor = 15, .free_threaded = true, .header = 32, .collecting = 7512, .rings = {1, 1},
     .thread = {.top = 72},
     .frame = {.previous = 8, .code = 0, .position = 56, .owner = 78, .copy_index = 72},
     .code = {.first_line = 84, .file = 128, .name = 144, .lines = 152, .size = 232,
              .first_traceable = 208, .version = 108, .copies = 224},
     .text = {.ascii_size = 56, .compact_size = 72, .kind_shift = 8}},
};
/* clang-format on */

#endif
