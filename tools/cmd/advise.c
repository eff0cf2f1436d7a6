/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include "ui/screen.h"

static const struct cli_option options[] = {
	{ "duration", 0, "TIME", .help = "watch for this long (10s)" },
	{ 0 },
};

static void print(struct cli *cli, const struct lvwc_advice *advice)
{
	const char *command = lvwc_advice_command(advice);
	struct screen screen = screen_open();

	screen_paragraph(&screen, SCREEN_BOLD, "", "%s", lvwc_advice_summary(advice));
	for (size_t i = 0; lvwc_advice_reason(advice, i); i++)
		screen_paragraph(&screen, SCREEN_PLAIN, "  - ", "%s",
				 lvwc_advice_reason(advice, i));
	if (!command)
		return;
	puts("To act on this:");
	puts(cli_with_devices(cli, cli_format(cli, "  %s", command)));
}

static int run(struct cli *cli)
{
	struct lvwc_advise_options watch = { .struct_size = sizeof(watch) };
	struct lvwc_advice *advice = NULL;
	int rc = 0;

	LVWC_TRY(cli_duration(cli, "duration", &watch.duration_ms));
	if (cli_has(cli, "duration") && watch.duration_ms == 0)
		return cli_fail(cli, -EINVAL, "--duration must be above 0, such as 30s");
	LVWC_TRY(lvwc_advise(cli->ctx, cli->args[0], &watch, &advice));
	if (cli_has(cli, "json"))
		rc = cli_print_json(cli, lvwc_advice_json(advice));
	else
		print(cli, advice);
	lvwc_advice_free(advice);
	return rc;
}

const struct cli_command cli_command_advise = {
	.name = "advise",
	.summary = "watch a volume's load and say whether a cache helps",
	.usage = CLI_WORDS("[--duration TIME] [--json] VG/LV|PATH"),
	.options = CLI_GROUPS(options, cli_json_options, cli_lvm_options),
	.arg_count = 1,
	.complete = cli_complete_volumes,
	.catches_signals = true,
	.run = run,
};
