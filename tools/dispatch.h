/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of the dispatcher, which commands do not call. */
#ifndef LVWC_TOOLS_DISPATCH_H
#define LVWC_TOOLS_DISPATCH_H

#include "cli.h"

extern const struct cli_command *const cli_commands[]; /* ends with NULL */
const struct cli_command *cli_find_command(const char *name);

/* The command's options in order, without those that an earlier one hides. Ends with NULL. */
const struct cli_option **cli_options_of(struct cli *cli);
/* Reads cli->words. It reads on after a mistake, and reports the first. */
int cli_parse(struct cli *cli);
int cli_check_arg_count(struct cli *cli);
/* Hands the options of cli_lvm_options to the context. */
int cli_configure_context(struct cli *cli);

void cli_connect_terminal(struct cli *cli);
const char *cli_error_text(const struct cli *cli);
void cli_show_progress(void *data, const struct lvwc_progress *progress);
/* Takes a progress bar off the screen, to make way for other text. */
void cli_clear_progress(void);

void cli_catch_signals(struct cli *cli);
/* Before the context is freed. */
void cli_forget_context(void);

void cli_print_overview(FILE *stream);
void cli_print_help(struct cli *cli);

/* Answers the shell: `words` are the command line up to and including the word being typed. */
void cli_complete(struct cli *cli, char **words);

void cli_free_owned(struct cli *cli);

#endif
