/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a command line against the command's tables of options. */
#pragma once

#include "cli/cli.h"

/* Lists the command's options, without those that an earlier one hides. It ends with NULL. */
const struct cli_option **cli_options_of(struct cli *cli);
/* Reads cli->words. It goes on after a mistake, and reports the first one. */
int cli_parse(struct cli *cli);
/* Fails unless the number of arguments is within these bounds. */
int cli_need_args(struct cli *cli, unsigned least, unsigned most);
