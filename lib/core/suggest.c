/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* "Did you mean": the nearest word by edit distance. */
#include <ctype.h>
#include <string.h>

#include "core/context.h"

#define LONGEST_WORD 128

static int folded(char letter)
{
	return letter == '-' ? '_' : tolower((unsigned char)letter);
}

static size_t edit_distance(const char *word, size_t length, const char *candidate)
{
	size_t row[LONGEST_WORD + 1];

	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (; *candidate; candidate++) {
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			size_t replaced = diagonal + (folded(word[i - 1]) != folded(*candidate));

			diagonal = row[i];
			row[i] = LVWC_MIN(row[i], row[i - 1]) + 1;
			row[i] = LVWC_MIN(row[i], replaced);
		}
	}
	return row[length];
}

const char *lvwc_suggest(const char *word, const char *const *candidates, size_t count)
{
	size_t length = strlen(word);
	size_t best_distance = length / 4 + 2;
	const char *best = NULL;

	if (length > LONGEST_WORD)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		size_t distance = edit_distance(word, length, candidates[i]);

		/* The start of a long name is as good as a near miss. */
		if (length >= 3 && distance > 1 && lvwc_starts_with(candidates[i], word))
			distance = 1;
		if (distance < best_distance) {
			best_distance = distance;
			best = candidates[i];
		}
	}
	return best;
}
