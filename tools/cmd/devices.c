/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include <inttypes.h>

#include "ui/screen.h"

#define LABEL_FORMAT "  %-14s"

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
	if (!names)
		return "unknown";
	return names[0] ? cli_join(cli, names, ", ") : "none";
}

static void print_field(struct screen *screen, const char *label, const char *text)
{
	char lead[32];

	snprintf(lead, sizeof(lead), LABEL_FORMAT, label);
	screen_paragraph(screen, SCREEN_PLAIN, lead, "%s", text);
}

static void print_room(struct cli *cli, struct screen *screen, const struct lvwc_pmem *pmem)
{
	if (!pmem->rooms || !pmem->rooms[0])
		print_field(screen, "room", pmem->rooms ? "none" : "unknown");
	for (const struct lvwc_pmem_room *const *at = pmem->rooms; at && *at; at++)
		print_field(screen, "room",
			    cli_format(cli, "%s%s%s, with --cachedevice %s%s%s",
				       lvwc_format_size((*at)->bytes).text,
				       (*at)->vg ? " for " : "", (*at)->vg ? (*at)->vg : "",
				       (*at)->device, (*at)->needs_partition ? " --partition" : "",
				       (*at)->may_hold_data && !(*at)->needs_partition
					       ? "; it has no signature, but is not empty"
					       : ""));
}

static void print_health(struct cli *cli, struct screen *screen, const struct lvwc_pmem *pmem)
{
	print_field(screen, "persistence", or_unknown(pmem->persistence_domain));
	print_field(screen, "bad blocks", number(cli, pmem->bad_blocks, ""));
	print_field(screen, "health", lvwc_pmem_health_name(pmem->health));
	for (const struct lvwc_dimm *const *dimm = pmem->dimms; *dimm; dimm++)
		print_field(screen, (*dimm)->name,
			    cli_format(cli,
				       "health %s, life used %s, spares %s, dirty shutdowns %s",
				       lvwc_pmem_health_name((*dimm)->health),
				       number(cli, (*dimm)->life_used_percent, "%"),
				       number(cli, (*dimm)->spares_percent, "%"),
				       number(cli, (*dimm)->dirty_shutdowns, "")));
}

static void print_pmem(struct cli *cli, struct screen *screen, const struct lvwc_pmem *pmem)
{
	if (pmem->is_disk) {
		printf("%s is %s\n", pmem->device,
		       pmem->is_ssd ? "an SSD" : "a disk that the kernel does not take for an SSD");
		print_field(screen, "model", or_unknown(pmem->model));
	} else {
		printf("%s%s%s\n", pmem->name, pmem->device ? " is " : "",
		       pmem->device ? pmem->device : "");
		print_field(screen, "mode", pmem->enabled ? or_unknown(pmem->mode) : "disabled");
	}
	print_field(screen, "size",
		    pmem->size_bytes < 0 ? "unknown"
					 : lvwc_format_size((uint64_t)pmem->size_bytes).text);
	print_field(screen, "NUMA node", number(cli, pmem->numa_node, ""));
	if (!pmem->is_disk)
		print_health(cli, screen, pmem);
	print_field(screen, "volume group", joined(cli, pmem->vgs));
	print_field(screen, "caches", joined(cli, pmem->caches));
	if (pmem->other_caches && pmem->other_caches[0])
		print_field(screen, "not LVM's", joined(cli, pmem->other_caches));
	if (pmem->device)
		print_room(cli, screen, pmem);

	for (const struct lvwc_pmem_problem *const *problem = pmem->problems; *problem; problem++) {
		const char *command = (*problem)->command;

		print_field(screen, "problem", (*problem)->text);
		/* The command is never wrapped, so that it can be pasted. */
		if (command)
			printf(LABEL_FORMAT "%s\n", "fix", command);
		if ((*problem)->erases_data)
			print_field(screen, "", "WARNING: this command erases data");
	}
}

static void print_list(struct cli *cli, const struct lvwc_pmem_list *list)
{
	const struct lvwc_pmem *pmem;
	struct screen screen = screen_open();

	if (!lvwc_pmem_get(list, 0))
		puts("No NVDIMM or other persistent memory was found, and no SSD with room.");
	for (size_t i = 0; (pmem = lvwc_pmem_get(list, i)); i++) {
		if (i > 0)
			putchar('\n');
		print_pmem(cli, &screen, pmem);
	}
}

static int run(struct cli *cli)
{
	struct lvwc_pmem_list *list;
	int rc = 0;

	LVWC_TRY(lvwc_pmem_list(cli->ctx, LVWC_PMEM_SSDS, &list));
	if (cli_has(cli, "json"))
		rc = cli_print_json(cli, lvwc_pmem_list_json(list));
	else
		print_list(cli, list);
	lvwc_pmem_list_free(list);
	return rc;
}

const struct cli_command cli_command_devices = {
	.name = "devices",
	.summary = "list persistent memory and SSDs, their room and what to fix",
	.usage = CLI_WORDS("[--json]"),
	.options = CLI_GROUPS(cli_json_options, cli_lvm_options),
	.run = run,
};
