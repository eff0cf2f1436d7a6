/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory that lasts as long as the command. */
#include <stdarg.h>
#include <stdlib.h>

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
