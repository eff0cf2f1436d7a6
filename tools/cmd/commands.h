/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What commands are written with, the descriptor of each in commands.def, and the list of them. */
#pragma once

#include "cli/change.h"
#include "cli/complete.h"
#include "cli/messages.h"
#include "cli/options.h"

#define CLI_COMMAND(name) extern const struct cli_command cli_command_##name;
#include "cmd/commands.def"
#undef CLI_COMMAND

extern const struct cli_command *const cli_commands[]; /* ends with NULL */
