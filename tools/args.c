/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What was given on the command line. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

unsigned cli_count(const struct cli *cli, const char *name)
{
	unsigned count = 0;

	for (size_t i = 0; i < cli->given_count; i++)
		count += strcmp(cli->given[i].option->name, name) == 0;
	return count;
}

bool cli_has(const struct cli *cli, const char *name)
{
	return cli_count(cli, name) > 0;
}

const char *cli_value(const struct cli *cli, const char *name)
{
	for (size_t i = cli->given_count; i-- > 0;)
		if (strcmp(cli->given[i].option->name, name) == 0)
			return cli->given[i].value;
	return NULL;
}

const char *const *cli_values(struct cli *cli, const char *name)
{
	const char **values;
	size_t count = 0;

	if (!cli_has(cli, name))
		return NULL;
	values = cli_alloc(cli, cli_count(cli, name) + 1, sizeof(*values));
	for (size_t i = 0; i < cli->given_count; i++)
		if (strcmp(cli->given[i].option->name, name) == 0)
			values[count++] = cli->given[i].value;
	return values;
}

int cli_duration(struct cli *cli, const char *name, uint64_t *milliseconds)
{
	const char *text = cli_value(cli, name);

	if (!text)
		return 0;
	return lvwc_parse_duration(cli->ctx, cli_format(cli, "--%s", name), text, milliseconds);
}

int cli_size(struct cli *cli, const char *name, uint64_t *bytes)
{
	const char *text = cli_value(cli, name);

	return text ? lvwc_parse_size(cli->ctx, cli_format(cli, "--%s", name), text, bytes) : 0;
}

int cli_number(struct cli *cli, const char *name, uint64_t min, uint64_t max, uint64_t *out)
{
	const char *text = cli_value(cli, name);
	uint64_t number;
	char *end;

	if (!text)
		return 0;
	errno = 0;
	number = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)text[strspn(text, " ")]) || errno ||
	    end[strspn(end, " \r\n")] || number < min || number > max)
		return cli_fail(cli, -EINVAL,
				"--%s takes a whole number from %" PRIu64 " to %" PRIu64
				", not \"%s\"",
				name, min, max, text);
	*out = number;
	return 0;
}
