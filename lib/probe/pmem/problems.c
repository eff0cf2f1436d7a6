/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/pmem/problems.h"

#include <inttypes.h>
#include <string.h>

#include "core/log.h"
#include "format/cache/stray_cache.h"
#include "format/gpt/survey.h"
#include "format/metadata/label_scan.h"
#include "format/metadata/on_device.h"

#define WORN_LIFE_PERCENT 90
#define WORN_SPARES_PERCENT 10

/* The command that fixes a problem, if there is one. */
struct fix {
	const char *command;
	bool erases_data;
};

const char *lvwc_pmem_health_name(enum lvwc_pmem_health health)
{
	static const char *const names[] = {
		[LVWC_PMEM_OK] = "ok",
		[LVWC_PMEM_UNKNOWN] = "unknown",
		[LVWC_PMEM_NON_CRITICAL] = "non-critical",
		[LVWC_PMEM_CRITICAL] = "critical",
		[LVWC_PMEM_FATAL] = "fatal",
	};

	return names[(size_t)health < LVWC_COUNT(names) ? health : LVWC_PMEM_UNKNOWN];
}

static void add_problem(struct lvwc_pmem_list *list, struct lvwc_pmem *pmem, const char *kind,
			struct fix fix, const char *text)
{
	struct lvwc_pmem_problem *problem = lvwc_pmem_alloc(list, sizeof(*problem));

	if (problem)
		*problem = (struct lvwc_pmem_problem){ kind, text, fix.command, fix.erases_data };
	pmem->problems = lvwc_pmem_extend(list, pmem->problems, problem);
}

#define add(list, pmem, kind, fix, ...)                                                            \
	add_problem(list, pmem, kind, fix, lvwc_pmem_text(list, __VA_ARGS__))

/* No command repairs hardware, so the way out is to move each cache off it. */
static struct fix detach_caches(struct lvwc_pmem_list *list, const struct lvwc_pmem *pmem)
{
	char command[LVWC_MESSAGE_SIZE] = "";

	for (const char *const *cache = pmem->caches; cache && *cache; cache++)
		lvwc_append(command, sizeof(command), "%slvwc lvconvert --splitcache %s",
			    command[0] ? " && " : "", *cache);
	return (struct fix){ .command = command[0] ? lvwc_pmem_text(list, "%s", command) : NULL };
}

static void diagnose_dimm(struct lvwc_pmem_list *list, struct lvwc_pmem *pmem,
			  const struct lvwc_dimm *dimm, struct fix detach)
{
	if (dimm->unarmed)
		add(list, pmem, "unarmed", detach,
		    "%s is not armed and loses its data with the power; check its battery and the "
		    "firmware's settings",
		    dimm->name);
	for (const char *const *failure = dimm->failures; *failure; failure++)
		add(list, pmem, "dimm_failure", detach,
		    "the firmware reports a failed %s of %s, so its data may be stale or gone",
		    *failure, dimm->name);
	if (dimm->health > LVWC_PMEM_UNKNOWN && !dimm->unarmed && !dimm->failures[0])
		add(list, pmem, "health", detach, "%s reports %s health; plan to replace it",
		    dimm->name, lvwc_pmem_health_name(dimm->health));
	if (dimm->life_used_percent >= WORN_LIFE_PERCENT ||
	    (dimm->spares_percent >= 0 && dimm->spares_percent <= WORN_SPARES_PERCENT))
		add(list, pmem, "wear", detach, "%s is nearly worn out; plan to replace it",
		    dimm->name);
}

static bool is_listed_pv(struct lvwc_pmem_list *list, const struct lvwc_pmem *pmem)
{
	const struct lvwc_device *pv;

	return lvwc_scan_find_pv(list->ctx, pmem->number, &pv) == 0 && pv;
}

/* A change of mode erases everything, so it is not offered where a cache may hold writes. */
static void diagnose_mode(struct lvwc_pmem_list *list, struct lvwc_pmem *pmem)
{
	const bool in_use = pmem->vgs && pmem->vgs[0];
	const char *caution = "";
	struct fix fix = { 0 };
	struct lvwc_stray_cache cache;
	char pv[LVWC_PV_WORDS_SIZE];
	int rc = -EACCES;

	if (list->may_read && pmem->number)
		rc = lvwc_probe_stray_cache(list->ctx, pmem->number, &cache);
	if (rc < 0 && rc != -EACCES && rc != -EPERM) {
		add(list, pmem, "cached_writes", fix,
		    "it may hold a writecache's only copy of some data: %s",
		    lvwc_ctx_error(list->ctx));
	} else if (rc == 0 && cache.dirty_blocks && !(in_use && cache.made_by_lvm)) {
		add(list, pmem, "cached_writes", fix,
		    "%s holds a writecache, at sector %" PRIu64 ", with %" PRIu64 " blocks that "
		    "never reached their volume; flush that before changing the mode",
		    cache.device, cache.start_sector, cache.dirty_blocks);
	} else if (rc == 0 && !in_use && !is_listed_pv(list, pmem) &&
		   lvwc_describe_pv_on(list->ctx, pmem->number, pv)) {
		add(list, pmem, "hidden_pv", fix,
		    "%s %s, perhaps hidden from LVM; a change of mode would erase that",
		    pmem->device, pv);
	} else {
		fix.command = lvwc_pmem_text(
			list, "ndctl create-namespace --force --reconfig=%s --mode=fsdax",
			pmem->name);
		fix.erases_data = true;
		caution = rc < 0 ? "; what it holds was not examined" : "";
	}
	if (in_use)
		caution =
			"; before changing that, detach its caches and take it out of its VG with "
			"pvmove and vgreduce";
	add(list, pmem, "mode", fix, "in %s mode %s%s", pmem->mode,
	    pmem->device ? "it has no DAX, so a cache on it runs in the slower ssd mode"
			 : "it is no block device, so it cannot hold a cache",
	    caution);
}

static void find_unused_partitions(struct lvwc_pmem_list *list, struct lvwc_pmem *pmem)
{
	struct lvwc_surveyed *partitions;

	if (lvwc_survey_partitions(list->ctx, list->pool, pmem->number, &partitions) < 0) {
		lvwc_warn(list->ctx, "cannot tell whether %s has unused partitions: %s",
			  pmem->device, lvwc_ctx_error(list->ctx));
		return;
	}
	for (const struct lvwc_surveyed *at = partitions; at; at = at->next) {
		const struct fix release = { lvwc_pmem_text(list, "%s",
							    lvwc_release_command(at).text),
					     at->standing == LVWC_STANDING_STRANDED };

		if (at->standing != LVWC_STANDING_IN_USE)
			add(list, pmem, "unused_partition", release, "%s, of %s, %s",
			    at->partition.path,
			    lvwc_format_size(at->partition.entry.size_bytes).text, at->why);
	}
}

void lvwc_pmem_diagnose(struct lvwc_pmem_list *list, struct lvwc_pmem *pmem)
{
	const bool is_region = lvwc_starts_with(pmem->name, "region");
	const struct fix detach = detach_caches(list, pmem);
	const struct fix clear = { lvwc_pmem_text(list, "ndctl clear-errors %s", pmem->name),
				   true };
	struct fix fix = { 0 };

	pmem->problems = lvwc_pmem_extend(list, NULL, NULL);
	for (const struct lvwc_dimm *const *dimm = pmem->dimms; *dimm; dimm++)
		diagnose_dimm(list, pmem, *dimm, detach);
	if (pmem->volatile_why && !pmem->unarmed)
		add(list, pmem, "volatile", detach, "it is %s, which loses its data with the power",
		    pmem->volatile_why);
	if (pmem->bad_blocks > 0)
		add(list, pmem, "bad_blocks", clear,
		    "%" PRId64 " bad sector%s: a pmem-mode cache cannot start on one, and clearing "
		    "gives up what it held%s",
		    pmem->bad_blocks, pmem->bad_blocks == 1 ? "" : "s",
		    detach.command ? "; first detach the caches here, or run lvwc rescue on them"
				   : "");
	if (pmem->vgs && pmem->number)
		find_unused_partitions(list, pmem);

	if (!pmem->enabled) {
		fix.command = lvwc_pmem_text(list, "ndctl enable-%s %s",
					     is_region ? "region" : "namespace", pmem->name);
		add(list, pmem, "disabled", fix, "it is disabled, so any PV on it is missing");
	} else if (is_region) {
		fix.command = lvwc_pmem_text(
			list, "ndctl create-namespace --region=%s --mode=fsdax", pmem->name);
		add(list, pmem, "no_namespace", fix,
		    "it has no namespace, so there is no device to use");
	} else if (pmem->mode && strcmp(pmem->mode, "fsdax") != 0) {
		diagnose_mode(list, pmem);
	}
}
