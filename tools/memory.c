/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory that lasts as long as the command. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "dispatch.h"

static void *own(struct cli *cli, void *memory)
{
	void **owned = reallocarray(cli->owned, cli->owned_count + 1, sizeof(*owned));

	if (!memory || !owned) {
		fputs("lvwc: out of memory\n", stderr);
		exit(CLI_EXIT_FAILURE);
	}
	cli->owned = owned;
	cli->owned[cli->owned_count++] = memory;
	return memory;
}

void *cli_alloc(struct cli *cli, size_t count, size_t size)
{
	return own(cli, calloc(count ? count : 1, size));
}

void *cli_grow(struct cli *cli, void *array, size_t count, size_t size)
{
	void *larger;

	/* It is full whenever the count is a power of two. */
	if (count & (count - 1))
		return array;
	larger = cli_alloc(cli, 2 * count, size);
	return count ? memcpy(larger, array, count * size) : larger;
}

char *cli_format(struct cli *cli, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return own(cli, text);
}

void cli_free_owned(struct cli *cli)
{
	while (cli->owned_count)
		free(cli->owned[--cli->owned_count]);
	free(cli->owned);
	cli->owned = NULL;
}
