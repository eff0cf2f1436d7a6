/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Groups of options that any command may have. */
#ifndef LVWC_TOOLS_OPTIONS_H
#define LVWC_TOOLS_OPTIONS_H

#include "cli/cli.h"

extern const struct cli_option cli_lvm_options[]; /* --config, --devices, -y and the like */
extern const struct cli_option cli_json_options[];

#endif
