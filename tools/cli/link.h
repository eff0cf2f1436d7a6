/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a drop-in link does with the options of stock lvm that lvwc lacks. */
#pragma once

#include "cli/cli.h"

bool cli_is_json_format(const char *format);
/* With JSON, a change by stock lvm prints nothing but its command log. */
bool cli_prints_command_log(const struct cli *cli);
/* Returns one of those options that was given and is treated like this, or NULL. */
const char *cli_link_option(const struct cli *cli, enum cli_on_link treatment);

/* These two surround the command's work. */
void cli_link_begin(struct cli *cli);
void cli_link_end(struct cli *cli);

/* Runs `work`, and then hands stock lvm the line without the option `ours`. */
int cli_share_with_stock(struct cli *cli, const char *ours, int (*work)(struct cli *cli));
