/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Messages and questions go to stderr, so that stdout holds only a command's result. */
#pragma once

#include "cli/cli.h"

bool cli_asks_a_person(const struct cli *cli);
/* Routes the library's messages, questions and progress to the user. */
void cli_set_callbacks(struct cli *cli);
/* Prints the reason for the last failure, and forgets it. */
void cli_print_error(struct cli *cli);
/* Prints a result on stdout. The library returns NULL for one when it runs out of memory. */
int cli_print_json(struct cli *cli, const char *json);
/* The options -q, -v and -d decide which levels are shown. */
void cli_show_message(void *data, enum lvwc_log_level level, const char *message);
#define cli_log(cli, level, ...) cli_show_message(cli, level, cli_format(cli, __VA_ARGS__))

/* Gives each command in the text our --devices, without which it would act on another VG. */
const char *cli_with_devices(struct cli *cli, const char *text);
