/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include <string.h>

#include "cli/reading.h"

static const struct cli_option options[] = {
	{ "output", 'o', "FILE", .help = "replace this file, instead of printing",
	  .complete = cli_complete_files },
	{ "dimms", .help = "also ask the NVDIMMs' firmware for its health" },
	{ 0 },
};

static int run(struct cli *cli)
{
	const struct lvwc_status_options reading = {
		.struct_size = sizeof(reading),
		.volumes = cli->args,
		.ask_dimms = cli_has(cli, "dimms"),
	};
	int (*format)(struct lvwc_ctx *, const struct lvwc_status *, char **) =
		cli_has(cli, "json") ? lvwc_status_json : lvwc_status_metrics;
	const char *path = cli_value(cli, "output");
	struct lvwc_status *status;
	char *text = NULL;
	int code;
	int rc;

	if (path && cli_has(cli, "json"))
		return cli_fail(
			cli, -EINVAL,
			"--output writes Prometheus's format, so it does not go with --json");
	code = cli_read_status(cli, &reading, &status);
	if (code < 0)
		return code;
	if (path && strcmp(path, "-") != 0)
		rc = lvwc_status_save_metrics(cli->ctx, status, path);
	else if ((rc = format(cli->ctx, status, &text)) == 0)
		fputs(cli_own(cli, text), stdout);
	lvwc_status_free(status);
	return rc < 0 ? rc : code;
}

const struct cli_command cli_command_metrics = {
	.name = "metrics",
	.summary = "print the running caches' figures for Prometheus",
	.usage = CLI_WORDS("[--output FILE] [--dimms] [VOLUMES]..."),
	.options = CLI_GROUPS(options, cli_json_options),
	.arg_count = CLI_ANY_NUMBER,
	.complete = cli_complete_cached_volumes,
	.catches_signals = true,
	.run = run,
};
