/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints --help from the descriptors of the commands. */
#ifndef LVWC_TOOLS_HELP_H
#define LVWC_TOOLS_HELP_H

#include "cli/cli.h"

void cli_print_overview(const struct cli *cli, FILE *stream);
void cli_print_help(struct cli *cli);

#endif
