/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/complete.h"

#include <string.h>

#include "cli/parse.h"

static struct {
	const char *word;
	size_t item_at; /* where the last item of a list begins */
} typed;

void cli_offer(const char *word)
{
	const char *item = typed.word + typed.item_at;

	if (strncmp(word, item, strlen(item)) == 0)
		printf("%.*s%s\n", (int)typed.item_at, typed.word, word);
}

void cli_complete_files(struct cli *cli)
{
	(void)cli;
	puts(":files");
}

static int offer_volume(const struct lvwc_listed_volume *volume, void *only_cached)
{
	if (!only_cached || volume->cache == LVWC_CACHE_WRITECACHE)
		cli_offer(volume->name);
	return 0;
}

void cli_complete_volumes(struct cli *cli)
{
	lvwc_volumes_walk(cli->ctx, NULL, NULL, offer_volume, NULL);
}

void cli_complete_cached_volumes(struct cli *cli)
{
	lvwc_volumes_walk(cli->ctx, NULL, NULL, offer_volume, cli);
}

void cli_complete_settings(struct cli *cli)
{
	for (size_t i = 0; lvwc_setting_name(i); i++)
		cli_offer(cli_format(cli, "%s=", lvwc_setting_name(i)));
}

static int offer_preset(const struct lvwc_preset *preset, void *data)
{
	(void)data;
	cli_offer(preset->name);
	return 0;
}

void cli_complete_presets(struct cli *cli)
{
	cli_offer("help");
	lvwc_presets_walk(cli->ctx, offer_preset, NULL);
}

static void complete_value(struct cli *cli, const struct cli_option *option, const char *value)
{
	const char *item = value + strlen(value);
	char *choices = cli_format(cli, "%s", option->value);

	while (item > value && !strchr(", ", item[-1]))
		item--;
	/* A sign may come before a field, as in "-o+field" and "-O -field". */
	item += strspn(item, "+-");
	typed.item_at = strlen(typed.word) - strlen(item);

	/* A value in lower case, such as "y|n", lists its choices. */
	if (option->complete)
		option->complete(cli);
	else if (*choices >= 'a')
		while (choices)
			cli_offer(strsep(&choices, "|"));
}

static void complete_in_command(struct cli *cli)
{
	const struct cli_given *last;

	/* An unfinished line may have mistakes. Its --devices and --config still apply. */
	cli_parse(cli);
	last = cli->given_count ? &cli->given[cli->given_count - 1] : NULL;
	if (last && last->value && last->option->value &&
	    last->value + strlen(last->value) == typed.word + strlen(typed.word)) {
		cli->given_count--;
		cli_configure_context(cli);
		complete_value(cli, last->option, last->value);
	} else if (typed.word[0] == '-') {
		for (const struct cli_option **option = cli_options_of(cli); *option; option++)
			if (!(*option)->refusal)
				cli_offer(cli_format(cli, "--%s", (*option)->name));
	} else if (cli->command->complete && cli->arg_count <= cli->command->arg_count) {
		cli_configure_context(cli);
		cli->command->complete(cli);
	}
}

void cli_complete(struct cli *cli, char **words)
{
	if (!words[0])
		return;
	for (char **word = words; *word; word++)
		typed.word = *word;
	if (!words[1] || (strcmp(words[0], "help") == 0 && !words[2])) {
		for (const struct cli_command *const *command = cli->commands; *command; command++)
			cli_offer((*command)->name);
		return;
	}
	cli->command = cli_find_command(cli, words[0]);
	cli->words = words + 1;
	if (cli->command)
		complete_in_command(cli);
}
