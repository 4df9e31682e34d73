#include "tools/cli/command/suggest.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_WORD = 32
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Letters added, dropped, changed, or swapped with their neighbour. */
static size_t edit_distance(const char *typed, const char *word)
{
    size_t rows = strnlen(typed, LONGEST_WORD), columns = strnlen(word, LONGEST_WORD);
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};

    for (size_t i = 0; i <= LONGEST_WORD; i++)
        cost[i][0] = cost[0][i] = i;
    for (size_t i = 1; i <= rows; i++) {
        for (size_t j = 1; j <= columns; j++) {
            size_t changed = tolower((unsigned char)typed[i - 1]) != word[j - 1];

            cost[i][j] =
                least(cost[i - 1][j - 1] + changed, least(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && typed[i - 1] == word[j - 2] && typed[i - 2] == word[j - 1])
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void suggestion_offer(struct suggestion *suggestion, const char *word)
{
    size_t length = strlen(suggestion->typed), distance = edit_distance(suggestion->typed, word);

    if (distance > (length > 4 ? 2 : 1) && !(length >= 3 && strstr(word, suggestion->typed)))
        return;
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = word;
        suggestion->distance = distance;
    }
}
