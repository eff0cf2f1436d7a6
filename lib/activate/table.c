/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "activate/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "activate/task.h"

#define STRIPE_TEXT_SIZE 48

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

int lvwc_dm_table_read(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
		       enum lvwc_table_kind kind, struct lvwc_dm_table *out)
{
	LVWC_AUTO(lvwc_task_release)
	struct dm_task *task = lvwc_task_new(
		kind == LVWC_TABLE_STATUS ? DM_DEVICE_STATUS : DM_DEVICE_TABLE, device);
	void *next = NULL;
	int rc;

	if (task && kind == LVWC_TABLE_INACTIVE)
		dm_task_query_inactive_table(task);
	rc = lvwc_task_run(ctx, task, "read the table of", device->name);
	while (rc == 0) {
		uint64_t start;
		uint64_t sectors;
		char *type = NULL;
		char *arguments = NULL;

		next = dm_get_next_target(task, next, &start, &sectors, &type, &arguments);
		if (!type)
			return lvwc_fail(ctx, -ENXIO, "%s has no table", device->name);
		rc = lvwc_dm_table_add(ctx, out, sectors, type, arguments);
		if (!next)
			break;
	}
	return rc;
}

static int add_run(const struct lvwc_lv *lv, const struct lvwc_run *run, struct lvwc_dm_table *out)
{
	struct lvwc_ctx *ctx = lv->vg->ctx;
	size_t size = (run->stripe_count + 1) * STRIPE_TEXT_SIZE;
	LVWC_AUTO(lvwc_free_release) char *arguments = calloc(1, size);
	bool striped = run->stripe_count > 1;

	if (!arguments)
		return lvwc_fail_memory(ctx);
	if (striped)
		lvwc_append(arguments, size, "%zu %" PRIu64, run->stripe_count, run->chunk);
	for (size_t i = 0; i < run->stripe_count; i++) {
		const struct lvwc_pv *pv = run->stripes[i].pv;

		if (!pv->device)
			return lvwc_fail(ctx, -ENODEV, "cannot map %s/%s: its PV %s is missing",
					 lv->vg->name, lv->name, pv->name);
		lvwc_append(arguments, size, "%s%u:%u %" PRIu64, striped ? " " : "",
			    major(pv->device->number), minor(pv->device->number),
			    run->stripes[i].offset);
	}
	return lvwc_dm_table_add(ctx, out, run->length, striped ? "striped" : "linear", arguments);
}

int lvwc_dm_table_of_lv(const struct lvwc_lv *lv, struct lvwc_dm_table *out)
{
	const struct lvwc_run *runs;
	size_t count;
	int rc = lvwc_lv_runs(lv, &runs, &count);

	for (size_t i = 0; rc == 0 && i < count; i++)
		rc = add_run(lv, &runs[i], out);
	return rc;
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

static struct lvwc_text start_of(dev_t device)
{
	struct lvwc_text start;

	lvwc_format(start.text, sizeof(start.text), "%u:%u 0", major(device), minor(device));
	return start;
}

int lvwc_dm_table_pass_through(struct lvwc_ctx *ctx, dev_t device, uint64_t sectors,
			       struct lvwc_dm_table *out)
{
	return lvwc_dm_table_add(ctx, out, sectors, "linear", start_of(device).text);
}

bool lvwc_dm_table_passes_through(const struct lvwc_dm_table *table, dev_t device)
{
	return table->count == 1 && strcmp(table->targets[0].type, "linear") == 0 &&
	       strcmp(table->targets[0].arguments, start_of(device).text) == 0;
}

bool lvwc_dm_table_has_state(const struct lvwc_dm_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		if (strcmp(table->targets[i].type, "linear") != 0 &&
		    strcmp(table->targets[i].type, "striped") != 0)
			return true;
	return false;
}
