/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Completion for the shell. */
#pragma once

#include "cli/cli.h"

/* Prints each word that could replace the last of `words`, or ":files" for a file name. */
void cli_complete(struct cli *cli, char **words);

/* Prints the word if it starts with what was typed. */
void cli_offer(const char *word);
void cli_complete_volumes(struct cli *cli);
void cli_complete_cached_volumes(struct cli *cli);
void cli_complete_files(struct cli *cli);
void cli_complete_settings(struct cli *cli);
void cli_complete_presets(struct cli *cli);
