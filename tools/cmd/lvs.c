/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include <unistd.h>

static void complete_fields(struct cli *cli)
{
	(void)cli;
	for (size_t i = 0; lvwc_report_field_name(i); i++)
		cli_offer(lvwc_report_field_name(i));
}

static const struct cli_option options[] = {
	{ "options", 'o', "FIELDS", .help = "show these; +adds, -removes; \"help\" lists them",
	  .repeats = true, .complete = complete_fields },
	{ "select", 'S', "EXPR", .help = "show only the rows that match", .repeats = true,
	  .complete = complete_fields },
	{ "sort", 'O', "FIELDS", .help = "sort by these; -field reverses", .repeats = true,
	  .complete = complete_fields },
	{ "all", 'a', .help = "show hidden volumes too" },
	{ "units", 0, "UNIT", .help = "show sizes in this unit, such as b, m or G" },
	{ "nosuffix", .help = "leave the unit off sizes" },
	{ "noheadings", .help = "leave out the line of headings" },
	{ "headings", 0, "none|abbrev|full", .help = "with full, head columns by field name" },
	{ "separator", 0, "TEXT", .help = "put this between columns" },
	{ "aligned", .help = "keep columns aligned with --separator" },
	{ "nameprefixes", .help = "print LVM2_FIELD='value'" },
	{ "unquoted", .help = "leave the quotes out of --nameprefixes" },
	{ "rows", .help = "print a line for each field" },
	{ "unbuffered", .help = "neither sort nor measure the columns" },
	{ "reportformat", 0, "basic|json|json_std", .help = "print columns, or JSON" },
	{ "json", .help = "the same as --reportformat json" },
	{ 0 },
};

static const struct cli_option applied_by_stock[] = {
	{ "segments", .help = "show a row for each segment" },
	{ "history", 'H', .help = "show removed thin volumes too" },
	{ "binary", .help = "show stock's yes-or-no fields as 1 and 0" },
	{ "foreign", .help = "show the volume groups of other hosts too" },
	{ "shared", .help = "show shared volume groups too" },
	{ 0 },
};

static const struct cli_option only_for_stock[] = {
	{ "readonly", .help = "with stock's fields alone: take no lock" },
	{ "nolocking", .help = "with stock's fields alone: turn locking off" },
	{ "ignorelockingfailure", .help = "with stock's fields alone: go on unlocked" },
	{ "logonly", .help = "with stock's fields alone: show only the log" },
	{ "configreport", 0, "NAME", .help = "with stock's fields alone: choose a subreport",
	  .repeats = true },
	{ 0 },
};

/* Stock lvs knows only the other spelling. */
static bool was_given_json(const struct cli *cli)
{
	return cli_count(cli, "json") > (unsigned)cli_has(cli, "reportformat");
}

static bool claims(struct cli *cli)
{
	for (const struct cli_given *given = cli->given; given < cli->given + cli->given_count;
	     given++)
		if (given->option->complete == complete_fields && given->value &&
		    lvwc_report_mentions_field(given->value))
			return true;
	return was_given_json(cli);
}

static const char *const *stock_args(struct cli *cli)
{
	struct cli_words args = { 0 };

	for (const struct cli_option *option = applied_by_stock; option->name; option++)
		if (cli_has(cli, option->name))
			cli_add_option(cli, &args, option->name, NULL);
	return args.items;
}

static int run(struct cli *cli)
{
	const char *format = cli_value(cli, "reportformat");
	const struct lvwc_report_options report = {
		.struct_size = sizeof(report),
		.volumes = cli->args,
		.fields = cli_values(cli, "options"),
		.select = cli_value(cli, "select"),
		.sort = cli_value(cli, "sort"),
		.units = cli_value(cli, "units"),
		.separator = cli_value(cli, "separator"),
		.format = format                 ? format
			  : cli_has(cli, "json") ? "json"
						 : NULL,
		.stock_args = stock_args(cli),
		.all = cli_has(cli, "all"),
		.aligned = cli_has(cli, "aligned"),
		.nameprefixes = cli_has(cli, "nameprefixes"),
		.noheadings = cli_has(cli, "noheadings"),
		.nosuffix = cli_has(cli, "nosuffix"),
		.rows = cli_has(cli, "rows"),
		.unbuffered = cli_has(cli, "unbuffered"),
		.unquoted = cli_has(cli, "unquoted"),
		.verbose = cli_has(cli, "verbose"),
		.as_stock = cli->through_link,
		.headings = cli_value(cli, "headings"),
	};
	char *text;
	int rc;

	if (!was_given_json(cli) && !lvwc_report_is_ours(cli->ctx, &report))
		return CLI_RUN_STOCK;
	for (const struct cli_option *option = only_for_stock; option->name; option++)
		if (cli_has(cli, option->name))
			return cli_fail(cli, -EINVAL,
					"--%s works only with -o and stock's fields; lvwc status "
					"takes no lock",
					option->name);
	rc = lvwc_report_lvs(cli->ctx, &report, &text);
	if (text)
		fputs(cli_own(cli, text), stdout);
	if (rc == 0 && text && !text[0] && !report.fields && !report.select &&
	    isatty(STDOUT_FILENO))
		cli_log(cli, LVWC_LOG_NOTICE, "no volume has a writecache");
	return rc;
}

const struct cli_command cli_command_lvs = {
	.name = "lvs",
	.summary = "list cached volumes, with any mix of lvs and writecache fields",
	.usage = CLI_WORDS("[-o FIELDS] [-S EXPR] [-O FIELDS] [VG|VG/LV|@TAG]..."),
	.options = CLI_GROUPS(options, applied_by_stock, only_for_stock, cli_lvm_options),
	.arg_count = CLI_ANY_NUMBER,
	.complete = cli_complete_volumes,
	.run = run,
	.claims = claims,
};
