/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns signals into a request to stop, which the library honours at a safe point. */
#pragma once

#include "cli/cli.h"

void cli_catch_signals(struct cli *cli);
/* Call this before the context is freed, so that a late signal does not touch it. */
void cli_forget_context(void);
bool cli_interrupted(void);
