/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/help.h"

#include "cli/parse.h"

#define HELP_COLUMN 30

void cli_print_overview(const struct cli *cli, FILE *stream)
{
	fputs("Usage: lvwc COMMAND [OPTIONS] [ARGUMENTS]\n\n"
	      "Persistent-memory write caches for LVM volumes.\n\nCommands:\n",
	      stream);
	for (const struct cli_command *const *command = cli->commands; *command; command++)
		fprintf(stream, "  %-11s %s\n", (*command)->name, (*command)->summary);
	fputs("\nSee lvwc COMMAND --help, lvwc(8) and lvwritecache(7).\n", stream);
}

static void print_option(const struct cli_option *option)
{
	int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

	width += printf("--%s", option->name);
	if (option->value)
		width += printf(" %s", option->value);
	if (width >= HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

void cli_print_help(struct cli *cli)
{
	const struct cli_command *command = cli->command;

	printf("lvwc %s: %s\n\nUsage:\n", command->name, command->summary);
	for (const char *const *form = command->usage; *form; form++)
		printf("  lvwc %s%s%s\n", command->name, **form ? " " : "", *form);
	puts("\nOptions:");
	for (const struct cli_option **option = cli_options_of(cli); *option; option++)
		if (!(*option)->refusal)
			print_option(*option);
	printf("\nSee lvwc-%s(8).\n", command->name);
}
