/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * As in LVM, options may stand anywhere, and long names may be abbreviated and have extra hyphens.
 * getopt_long() would reject those hyphens, and could not suggest the option that was meant.
 */
#include "cli/parse.h"

#include <string.h>
#include <strings.h>

#include "cli/link.h"

/* Every command has these. */
static const struct cli_option basic_options[] = {
	{ "quiet", 'q', .help = "print only warnings, errors and reports" },
	{ "verbose", 'v', .help = "say what is being done" },
	{ "debug", 'd', .help = "say it in more detail" },
	{ "help", 'h', .help = "show this text", .synonym = "longhelp" },
	{ "version", .help = "show the version" },
	{ 0 },
};

struct parser {
	struct cli *cli;
	const struct cli_option **options;
	char **next;
	int rc;
};

/* Only the first mistake is reported: the others may follow from it. */
#define note_mistake(parser, ...)                                                                  \
	((parser)->rc = (parser)->rc ? (parser)->rc : cli_fail((parser)->cli, -EINVAL, __VA_ARGS__))

static bool is_hidden(const struct cli_option **earlier, const struct cli_option *option)
{
	for (; *earlier; earlier++)
		if (strcmp((*earlier)->name, option->name) == 0 ||
		    ((*earlier)->synonym && strcmp((*earlier)->synonym, option->name) == 0))
			return true;
	return false;
}

const struct cli_option **cli_options_of(struct cli *cli)
{
	const struct cli_option *const *groups = cli->command->options;
	const struct cli_option **list;
	size_t room = LVWC_COUNT(basic_options);
	size_t count = 0;

	for (size_t i = 0; groups[i]; i++)
		for (const struct cli_option *option = groups[i]; option->name; option++)
			room++;
	list = cli_alloc(cli, room, sizeof(void *));
	for (size_t i = 0; groups[i]; i++)
		for (const struct cli_option *option = groups[i]; option->name; option++)
			if (!is_hidden(list, option))
				list[count++] = option;
	for (const struct cli_option *option = basic_options; option->name; option++)
		list[count++] = option;
	return list;
}

enum match {
	MATCH_NONE,
	MATCH_START,
	MATCH_WHOLE
};

static enum match match_name(const char *typed, const char *name)
{
	if (!name || !typed[strspn(typed, "-")])
		return MATCH_NONE;
	for (;; typed++, name++) {
		typed += strspn(typed, "-");
		name += strspn(name, "-");
		if (!*typed)
			return *name ? MATCH_START : MATCH_WHOLE;
		if (*typed != *name)
			return MATCH_NONE;
	}
}

/* What other programs call our options. */
static const struct {
	const char *theirs;
	const char *ours;
} foreign_options[] = {
	{ "dry-run", "test" }, { "no-act", "test" },    { "simulate", "test" },
	{ "noop", "test" },    { "assume-yes", "yes" }, { "follow", "watch" },
};

static const char *our_word_for(const char *typed, const struct cli_words *names)
{
	for (size_t i = 0; i < LVWC_COUNT(foreign_options); i++)
		for (size_t n = 0; n < names->count; n++)
			if (match_name(typed, foreign_options[i].theirs) == MATCH_WHOLE &&
			    strcmp(names->items[n], foreign_options[i].ours) == 0)
				return names->items[n];
	return lvwc_suggest(typed, names->items, names->count);
}

static void note_unknown(struct parser *parser, const char *typed)
{
	const char *command = parser->cli->command->name;
	struct cli_words names = { 0 };
	const char *near;

	for (const struct cli_option **option = parser->options; *option; option++)
		if (!(*option)->refusal)
			cli_add_word(parser->cli, &names, (*option)->name);
	near = our_word_for(typed, &names);
	if (near)
		note_mistake(parser, "%s has no option --%s; did you mean --%s?", command, typed,
			     near);
	else
		note_mistake(parser, "%s has no option --%s; see lvwc %s --help", command, typed,
			     command);
}

static const struct cli_option *find_long(struct parser *parser, const char *typed)
{
	const struct cli_option *found = NULL;
	struct cli_words candidates = { 0 };

	for (const struct cli_option **option = parser->options; *option; option++) {
		enum match by_name = match_name(typed, (*option)->name);
		enum match by_synonym = match_name(typed, (*option)->synonym);

		if (by_name == MATCH_WHOLE || by_synonym == MATCH_WHOLE)
			return *option;
		if ((!by_name && !by_synonym) || (*option)->in_full)
			continue;
		found = *option;
		cli_add_word(parser->cli, &candidates, found->name);
	}
	if (candidates.count == 1)
		return found;
	if (found)
		note_mistake(parser, "--%s is ambiguous: it could be --%s", typed,
			     cli_join(parser->cli, candidates.items, " or --"));
	else
		note_unknown(parser, typed);
	return NULL;
}

static void record(struct parser *parser, const struct cli_option *option, const char *value)
{
	struct cli *cli = parser->cli;
	const char *earlier =
		option->value && !option->repeats ? cli_value(cli, option->name) : NULL;

	if (option->value && !value && *parser->next)
		value = *parser->next++;
	if (option->refusal && !(cli->through_link && option->on_link != CLI_LINK_REFUSES))
		note_mistake(parser, "--%s is not supported: %s", option->name, option->refusal);
	if (option->value && !value) {
		note_mistake(parser, "--%s needs a value: %s", option->name, option->value);
		return;
	}
	if (!option->value && value)
		note_mistake(parser, "--%s takes no value", option->name);
	else if (earlier && value && strcmp(earlier, value) != 0)
		note_mistake(parser, "--%s is given twice, as \"%s\" and \"%s\"", option->name,
			     earlier, value);
	cli->given[cli->given_count++] = (struct cli_given){ option, value };
}

static void read_long(struct parser *parser, const char *word)
{
	size_t length = strcspn(word, "=");
	const struct cli_option *option =
		find_long(parser, cli_format(parser->cli, "%.*s", (int)length, word));

	if (option)
		record(parser, option, word[length] ? word + length + 1 : NULL);
}

static void read_letters(struct parser *parser, const char *letters)
{
	const char *command = parser->cli->command->name;

	for (; *letters; letters++) {
		const struct cli_option **option = parser->options;

		while (*option && (*option)->letter != *letters)
			option++;
		if (!*option) {
			note_mistake(parser, "%s has no option -%c; see lvwc %s --help", command,
				     *letters, command);
			return;
		}
		record(parser, *option, (*option)->value && letters[1] ? letters + 1 : NULL);
		if ((*option)->value)
			return;
	}
}

/* LVM's spelling counts as ours, so that commands need look only for --json. */
static void read_report_format(struct parser *parser)
{
	static const struct cli_option json = { .name = "json" };
	struct cli *cli = parser->cli;
	const char *format = cli_value(cli, "reportformat");

	if (!format || parser->rc)
		return;
	if (!cli_is_json_format(format) && strcasecmp(format, "basic") != 0)
		note_mistake(parser, "--reportformat \"%s\" is not basic, json or json_std",
			     format);
	else if (!cli_is_json_format(format) && cli_has(cli, "json"))
		note_mistake(parser, "--json does not go with --reportformat \"%s\"", format);
	else if (cli_is_json_format(format) && !cli_prints_command_log(cli))
		record(parser, &json, NULL);
}

int cli_parse(struct cli *cli)
{
	struct parser parser = { .cli = cli, .options = cli_options_of(cli), .next = cli->words };
	bool options_ended = false;
	size_t most = 1;

	/* Each byte could be an option of its own. */
	for (char **word = cli->words; *word; word++)
		most += strlen(*word) + 1;
	cli->given = cli_alloc(cli, most, sizeof(*cli->given));
	cli->args = cli_alloc(cli, most, sizeof(*cli->args));

	while (*parser.next) {
		const char *word = *parser.next++;

		if (options_ended || word[0] != '-' || !word[1])
			cli->args[cli->arg_count++] = word;
		else if (strcmp(word, "--") == 0)
			options_ended = true;
		else if (word[1] == '-')
			read_long(&parser, word + 2);
		else
			read_letters(&parser, word + 1);
	}
	read_report_format(&parser);
	return parser.rc;
}

int cli_need_args(struct cli *cli, unsigned least, unsigned most)
{
	const struct cli_command *command = cli->command;

	if (cli->arg_count > most)
		return cli_fail(
			cli, -EINVAL, "\"%s\" is one argument too many%s; see lvwc %s --help",
			cli->args[most],
			cli_has(cli, "cachesettings") ? " (put several settings in quotes)" : "",
			command->name);
	if (cli->arg_count < least)
		return cli_fail(cli, -EINVAL, "an argument is missing; usage: lvwc %s %s",
				command->name, command->usage[0]);
	return 0;
}
