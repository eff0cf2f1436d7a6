/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The descriptor of each command in commands.def, and the list of them all. */
#pragma once

#include "cli/cli.h"

#define CLI_COMMAND(name) extern const struct cli_command cli_command_##name;
#include "cmd/commands.def"
#undef CLI_COMMAND

extern const struct cli_command *const cli_commands[]; /* ends with NULL */
