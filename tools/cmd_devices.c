/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli.h"

#include <inttypes.h>
#include <string.h>

#define LABEL_COLUMNS 16
#define TEXT_COLUMNS (80 - LABEL_COLUMNS)

static const struct cli_option options[] = {
	{ .name = "json", .help = "print JSON" },
	{ 0 },
};

static const char *or_unknown(const char *text)
{
	return text ? text : "unknown";
}

static const char *number(struct cli *cli, int64_t value, const char *unit)
{
	return value < 0 ? "unknown" : cli_format(cli, "%" PRId64 "%s", value, unit);
}

static const char *joined(struct cli *cli, const char *const *names)
{
	const char *text = names && names[0] ? names[0] : "none";

	if (!names)
		return "unknown";
	for (size_t i = 1; names[0] && names[i]; i++)
		text = cli_format(cli, "%s, %s", text, names[i]);
	return text;
}

static void print_line(const char *label, const char *text, size_t length)
{
	printf("  %-*s%.*s\n", LABEL_COLUMNS - 2, label, (int)length, text);
}

static void print_field(const char *label, const char *text)
{
	while (strlen(text) > TEXT_COLUMNS) {
		const char *blank = memrchr(text, ' ', TEXT_COLUMNS + 1);

		if (!blank)
			break;
		print_line(label, text, (size_t)(blank - text));
		label = "";
		text = blank + 1;
	}
	print_line(label, text, strlen(text));
}

static void print_pmem(struct cli *cli, const struct lvwc_pmem *pmem)
{
	printf("%s%s%s\n", pmem->name, pmem->device ? " is " : "",
	       pmem->device ? pmem->device : "");
	print_field("mode", pmem->enabled ? or_unknown(pmem->mode) : "disabled");
	print_field("size", pmem->size_bytes < 0
				    ? "unknown"
				    : lvwc_format_size((uint64_t)pmem->size_bytes).text);
	print_field("NUMA node", number(cli, pmem->numa_node, ""));
	print_field("persistence", or_unknown(pmem->persistence_domain));
	print_field("bad blocks", number(cli, pmem->bad_blocks, ""));
	print_field("health", lvwc_pmem_health_name(pmem->health));
	for (const struct lvwc_dimm *const *dimm = pmem->dimms; *dimm; dimm++)
		print_field((*dimm)->name,
			    cli_format(cli,
				       "health %s, life used %s, spares %s, dirty shutdowns %s",
				       lvwc_pmem_health_name((*dimm)->health),
				       number(cli, (*dimm)->life_used_percent, "%"),
				       number(cli, (*dimm)->spares_percent, "%"),
				       number(cli, (*dimm)->dirty_shutdowns, "")));
	print_field("volume group", joined(cli, pmem->vgs));
	print_field("caches", joined(cli, pmem->caches));

	for (const struct lvwc_pmem_problem *const *problem = pmem->problems; *problem; problem++) {
		const char *command = (*problem)->command;

		print_field("problem", (*problem)->text);
		/* On one line, so that it can be pasted. */
		if (command)
			print_line("fix", command, strlen(command));
		if ((*problem)->erases_data)
			print_field("", "WARNING: this command erases data");
	}
}

static int run(struct cli *cli)
{
	struct lvwc_pmem_list *list;
	const struct lvwc_pmem *pmem;
	int rc = lvwc_pmem_list(cli->ctx, LVWC_PMEM_USERS, &list);

	if (rc < 0)
		return rc;
	if (cli_has(cli, "json")) {
		const char *json = lvwc_pmem_list_json(list);

		if (json)
			puts(json);
		else
			rc = cli_fail(cli, -ENOMEM, "out of memory");
	} else if (!lvwc_pmem_get(list, 0)) {
		puts("No NVDIMM or other persistent memory was found. An SSD can hold a cache "
		     "too.");
	} else {
		for (size_t i = 0; (pmem = lvwc_pmem_get(list, i)); i++) {
			if (i > 0)
				putchar('\n');
			print_pmem(cli, pmem);
		}
	}
	lvwc_pmem_list_free(list);
	return rc;
}

const struct cli_command cli_command_devices = {
	.name = "devices",
	.summary = "list persistent memory, its health and what to fix",
	.usage = CLI_USAGE("[--json]"),
	.options = CLI_GROUPS(options, cli_lvm_options),
	.run = run,
};
