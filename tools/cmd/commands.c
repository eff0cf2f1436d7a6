/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

const struct cli_command *const cli_commands[] = {
#define CLI_COMMAND(name) &cli_command_##name,
#include "cmd/commands.def"
	NULL,
};
