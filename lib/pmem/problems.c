/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "pmem/problems.h"

#include <inttypes.h>
#include <string.h>

#include "cache_format/stray_cache.h"

#define WORN_LIFE_PERCENT 90
#define WORN_SPARES_PERCENT 10

static void add(struct lvwc_pmem_list *list, struct lvwc_pmem *pmem, struct lvwc_pmem_problem found)
{
	struct lvwc_pmem_problem *problem = lvwc_pmem_alloc(list, sizeof(*problem));

	if (!problem)
		return;
	*problem = found;
	pmem->problems = lvwc_pmem_extend(list, pmem->problems, problem);
}

/* For hardware that no command repairs: the way out is to move each cache off it. */
static void add_hardware(struct lvwc_pmem_list *list, struct lvwc_pmem *pmem, const char *kind,
			 const char *text)
{
	struct lvwc_pmem_problem problem = { .kind = kind, .text = text };

	for (const char *const *cache = pmem->caches; cache && *cache; cache++)
		problem.command = lvwc_pmem_text(list, "%s%slvwc lvconvert --splitcache %s",
						 problem.command ? problem.command : "",
						 problem.command ? " && " : "", *cache);
	add(list, pmem, problem);
}

static void diagnose_dimm(struct lvwc_pmem_list *list, struct lvwc_pmem *pmem,
			  const struct lvwc_dimm *dimm)
{
	if (dimm->unarmed)
		add_hardware(list, pmem, "unarmed",
			     lvwc_pmem_text(list,
					    "%s is not armed and loses its data with the power; "
					    "check its battery and the firmware's settings",
					    dimm->name));
	for (const char *const *failure = dimm->failures; *failure; failure++)
		add_hardware(
			list, pmem, "dimm_failure",
			lvwc_pmem_text(list,
				       "the firmware reports a failed %s of %s, so its data may "
				       "be stale or gone",
				       *failure, dimm->name));
	if (dimm->health > LVWC_PMEM_UNKNOWN && !dimm->unarmed && !dimm->failures[0])
		add_hardware(list, pmem, "health",
			     lvwc_pmem_text(list, "%s reports %s health; plan to replace it",
					    dimm->name, lvwc_pmem_health_name(dimm->health)));
	if (dimm->life_used_percent >= WORN_LIFE_PERCENT ||
	    (dimm->spares_percent >= 0 && dimm->spares_percent <= WORN_SPARES_PERCENT))
		add_hardware(list, pmem, "wear",
			     lvwc_pmem_text(list, "%s is nearly worn out; plan to replace it",
					    dimm->name));
}

static void diagnose_bad_blocks(struct lvwc_pmem_list *list, struct lvwc_pmem *pmem)
{
	bool cached = pmem->caches && pmem->caches[0];

	add(list, pmem,
	    (struct lvwc_pmem_problem){
		    .kind = "bad_blocks",
		    .text = lvwc_pmem_text(
			    list,
			    "%" PRId64 " bad sector%s: a pmem-mode cache cannot start on one, and "
			    "clearing gives up what it held%s",
			    pmem->bad_blocks, pmem->bad_blocks == 1 ? "" : "s",
			    cached ? "; first detach the caches here, or run lvwc rescue on them"
				   : ""),
		    .command = lvwc_pmem_text(list, "ndctl clear-errors %s", pmem->name),
		    .erases_data = true,
	    });
}

/* Whether it holds writes that a change of mode would erase, or, in *unseen, may do so. */
static bool diagnose_stray_cache(struct lvwc_pmem_list *list, struct lvwc_pmem *pmem, bool in_use,
				 bool *unseen)
{
	struct lvwc_stray_cache cache;
	int rc = list->may_read && pmem->number
			 ? lvwc_probe_stray_cache(list->ctx, pmem->number, &cache)
			 : -EACCES;
	const char *text;

	*unseen = rc == -EACCES || rc == -EPERM;
	if (*unseen || (rc == 0 && (!cache.dirty_blocks || (in_use && cache.made_by_lvm))))
		return false;
	if (rc < 0)
		text = lvwc_pmem_text(list, "it may hold a writecache's only copy of some data: %s",
				      lvwc_ctx_error(list->ctx));
	else
		text = lvwc_pmem_text(list,
				      "%s holds a writecache, at sector %" PRIu64 ", with %" PRIu64
				      " blocks that never reached their volume; flush that before "
				      "changing the mode",
				      cache.device, cache.start_sector, cache.dirty_blocks);
	add(list, pmem, (struct lvwc_pmem_problem){ .kind = "cached_writes", .text = text });
	return true;
}

static void diagnose_mode(struct lvwc_pmem_list *list, struct lvwc_pmem *pmem)
{
	bool in_use = pmem->vgs && pmem->vgs[0];
	bool unseen;
	bool keep = diagnose_stray_cache(list, pmem, in_use, &unseen);
	const char *command = lvwc_pmem_text(
		list, "ndctl create-namespace --force --reconfig=%s --mode=fsdax", pmem->name);
	const char *caution = unseen ? "; what it holds was not examined" : "";

	add(list, pmem,
	    (struct lvwc_pmem_problem){
		    .kind = "mode",
		    .text = lvwc_pmem_text(
			    list, "in %s mode %s%s", pmem->mode,
			    pmem->device
				    ? "it has no DAX, so a cache on it runs in the slower ssd mode"
				    : "it is no block device, so it cannot hold a cache",
			    in_use ? "; before changing that, detach its caches and take it out of "
				     "its VG with pvmove and vgreduce"
				   : caution),
		    .command = keep ? NULL : command,
		    .erases_data = !keep,
	    });
}

void lvwc_pmem_diagnose(struct lvwc_pmem_list *list, struct lvwc_pmem_item *item)
{
	struct lvwc_pmem *pmem = &item->facts;

	pmem->problems = lvwc_pmem_extend(list, NULL, NULL);
	for (const struct lvwc_dimm *const *dimm = pmem->dimms; *dimm; dimm++)
		diagnose_dimm(list, pmem, *dimm);
	if (pmem->volatile_why && !pmem->unarmed)
		add_hardware(list, pmem, "volatile",
			     lvwc_pmem_text(list, "it is %s, which loses its data with the power",
					    pmem->volatile_why));
	if (pmem->bad_blocks > 0)
		diagnose_bad_blocks(list, pmem);

	if (!pmem->enabled)
		add(list, pmem,
		    (struct lvwc_pmem_problem){
			    .kind = "disabled",
			    .text = "it is disabled, so any PV on it is missing",
			    .command = lvwc_pmem_text(list, "ndctl enable-%s %s",
						      item->is_region ? "region" : "namespace",
						      pmem->name),
		    });
	else if (item->is_region)
		add(list, pmem,
		    (struct lvwc_pmem_problem){
			    .kind = "no_namespace",
			    .text = "it has no namespace, so there is no device to use",
			    .command = lvwc_pmem_text(
				    list, "ndctl create-namespace --region=%s --mode=fsdax",
				    pmem->name),
		    });
	else if (pmem->mode && strcmp(pmem->mode, "fsdax") != 0)
		diagnose_mode(list, pmem);
}
