/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/dm_table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

int lvwc_dm_table_add(struct lvwc_ctx *ctx, struct lvwc_dm_table *table, uint64_t sectors,
		      const char *type, const char *arguments)
{
	uint64_t start = lvwc_dm_table_sectors(table);
	struct lvwc_dm_target *target =
		reallocarray(table->targets, table->count + 1, sizeof(*target));

	if (!target)
		return lvwc_fail_memory(ctx);
	table->targets = target;
	target += table->count;
	*target = (struct lvwc_dm_target){ .start = start, .sectors = sectors };
	lvwc_format(target->type, sizeof(target->type), "%s", type);
	target->arguments = strdup(arguments);
	if (!target->arguments)
		return lvwc_fail_memory(ctx);
	table->count++;
	return 0;
}

void lvwc_dm_table_release(struct lvwc_dm_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		free(table->targets[i].arguments);
	free(table->targets);
	*table = (struct lvwc_dm_table){ 0 };
}

uint64_t lvwc_dm_table_sectors(const struct lvwc_dm_table *table)
{
	if (table->count == 0)
		return 0;
	return table->targets[table->count - 1].start + table->targets[table->count - 1].sectors;
}

bool lvwc_dm_table_is_writecache(const struct lvwc_dm_table *table)
{
	return table->count == 1 && strcmp(table->targets[0].type, "writecache") == 0;
}

bool lvwc_dm_table_passes_through(const struct lvwc_dm_table *table, dev_t device)
{
	const struct lvwc_words start = lvwc_words("%u:%u 0", major(device), minor(device));

	return table->count == 1 && strcmp(table->targets[0].type, "linear") == 0 &&
	       strcmp(table->targets[0].arguments, start.text) == 0;
}

bool lvwc_dm_table_has_state(const struct lvwc_dm_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		if (strcmp(table->targets[i].type, "linear") != 0 &&
		    strcmp(table->targets[i].type, "striped") != 0)
			return true;
	return false;
}
