/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "dispatch.h"

const struct cli_command *const cli_commands[] = {
#define CLI_COMMAND(name) &cli_command_##name,
#include "commands.def"
	NULL,
};

const struct cli_command *cli_find_command(const char *name)
{
	const struct cli_command *const *command = cli_commands;

	while (*command && strcmp((*command)->name, name) != 0)
		command++;
	return *command;
}
