/* Writes the part of Python's pickle protocol 2 that PyTorch's viewer reads: lists, dictionaries,
 * integers and strings. Loading it can run no code. */
#ifndef TOOLS_EXPORT_PYTORCH_PICKLE_H
#define TOOLS_EXPORT_PYTORCH_PICKLE_H

#include "tracker/base/buffer.h"
#include "tracker/base/table.h"

enum pickle_code {
    PICKLE_LIST = ']',
    PICKLE_APPEND = 'a',
    PICKLE_DICTIONARY = '}',
    PICKLE_MARK = '(',
    PICKLE_SET_ITEMS = 'u', /* the keys and values since the mark */
    PICKLE_STOP = '.',
};

struct pickle {
    struct buffer bytes;
    struct table memo;
    uint32_t slots; /* how many values the reader is keeping */
};

void pickle_start(struct pickle *pickle);
void pickle_code(struct pickle *pickle, enum pickle_code code);
/* Its keys and values follow, and then PICKLE_SET_ITEMS. */
void pickle_dictionary(struct pickle *pickle);
void pickle_number(struct pickle *pickle, uint64_t number);
/* A byte that is not UTF-8 becomes the text \xNN. */
void pickle_text(struct pickle *pickle, const char *text);
/* A string constant, which is spelled out once. */
void pickle_word(struct pickle *pickle, const char *word);
/* Keeps the last value in the next slot. They are numbered from 0. */
void pickle_keep(struct pickle *pickle);
void pickle_fetch(struct pickle *pickle, uint32_t slot);
/* Frees the slots from this one up, and all keys. */
void pickle_forget(struct pickle *pickle, uint32_t slot);
/* Keeps the last value under a key and a tag that is not 0. */
void pickle_remember(struct pickle *pickle, uint64_t key, uint32_t tag);
/* Writes it again, if it was kept. */
bool pickle_recall(struct pickle *pickle, uint64_t key, uint32_t tag);

#endif
