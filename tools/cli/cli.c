/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/cli.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const struct cli_command *cli_find_command(const struct cli *cli, const char *name)
{
	const struct cli_command *const *command = cli->commands;

	while (*command && strcmp((*command)->name, name) != 0)
		command++;
	return *command;
}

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

const char *cli_first_given(const struct cli *cli, const char *const *names)
{
	while (*names && !cli_has(cli, *names))
		names++;
	return *names;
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
	struct cli_words values = { 0 };

	for (size_t i = 0; i < cli->given_count; i++)
		if (strcmp(cli->given[i].option->name, name) == 0)
			cli_add_word(cli, &values, cli->given[i].value);
	return values.items;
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

int cli_configure_context(struct cli *cli)
{
	lvwc_ctx_set_command_line(cli->ctx, cli_command_line(cli));
	for (const struct cli_given *at = cli->given; at < cli->given + cli->given_count; at++)
		if (at->option->for_context)
			LVWC_TRY(lvwc_ctx_set_option(cli->ctx, at->option->context_option,
						     at->value));
	return 0;
}

void *cli_own(struct cli *cli, void *memory)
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
	return cli_own(cli, calloc(count ? count : 1, size));
}

void cli_add_word(struct cli *cli, struct cli_words *words, const char *word)
{
	/* The array is full whenever the count is zero or a power of two. */
	if ((words->count & (words->count - 1)) == 0) {
		const char **larger = cli_alloc(cli, 2 * words->count + 2, sizeof(*larger));

		if (words->count)
			memcpy(larger, words->items, words->count * sizeof(*larger));
		words->items = larger;
	}
	words->items[words->count++] = word;
}

void cli_add_words(struct cli *cli, struct cli_words *words, const char *const *list)
{
	while (*list)
		cli_add_word(cli, words, *list++);
}

void cli_add_option(struct cli *cli, struct cli_words *words, const char *name, const char *value)
{
	cli_add_words(cli, words, CLI_WORDS(cli_format(cli, "--%s", name), value));
}

bool cli_is_listed(const char *const *list, const char *word)
{
	while (*list && strcmp(*list, word) != 0)
		list++;
	return *list;
}

char *cli_join(struct cli *cli, const char *const *list, const char *separator)
{
	size_t size = 1;
	char *text;
	char *end;

	for (size_t i = 0; list && list[i]; i++)
		size += strlen(separator) + strlen(list[i]);
	text = end = cli_alloc(cli, size, 1);
	for (size_t i = 0; list && list[i]; i++)
		end += sprintf(end, "%s%s", i ? separator : "", list[i]);
	return text;
}

const char *cli_shell_word(struct cli *cli, const char *word)
{
	struct cli_words parts = { 0 };
	const char *at = word;

	while (isalnum((unsigned char)*at) || (*at && strchr("%+,-./:=@_", *at)))
		at++;
	if (!*at && at > word)
		return word;
	for (char *rest = cli_format(cli, "%s", word); rest;)
		cli_add_word(cli, &parts, strsep(&rest, "'"));
	return cli_format(cli, "'%s'", cli_join(cli, parts.items, "'\\''"));
}

const char *cli_command_line(struct cli *cli)
{
	struct cli_words words = { 0 };

	if (!cli->through_link)
		cli_add_word(cli, &words, "lvwc");
	cli_add_word(cli, &words, cli->command->name);
	for (char **word = cli->words; *word; word++)
		cli_add_word(cli, &words, cli_shell_word(cli, *word));
	return cli_join(cli, words.items, " ");
}

char *cli_format(struct cli *cli, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return cli_own(cli, text);
}

void cli_free_owned(struct cli *cli)
{
	while (cli->owned_count)
		free(cli->owned[--cli->owned_count]);
	free(cli->owned);
	cli->owned = NULL;
}

const char *cli_error_text(const struct cli *cli)
{
	return cli->error[0] ? cli->error : lvwc_ctx_error(cli->ctx);
}
