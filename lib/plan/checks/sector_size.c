/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/checks/sector_size.h"

#include <string.h>

#include "plan/checks/array.h"
#include "plan/drain/pause.h"

#define LARGE_BLOCK 4096U
/* Past either of these costs of small blocks, a person is offered large ones. */
#define OFFER_ABOVE_BYTES (256 * LVWC_MIB)
#define OFFER_ABOVE_MS 1000

int lvwc_volume_contents(struct lvwc_round *round, const struct lvwc_contents **contents)
{
	static const struct lvwc_contents blank = { .blank = true };
	const struct lvwc_facts *facts = &round->snapshot->facts;

	/* Whatever lies on the extents of a volume that we have just made is nobody's. */
	*contents = &blank;
	if (lvwc_has_done(round, LVWC_DO_CREATE_VOLUME))
		return 0;
	*contents = facts->volume_is == LVWC_CONTENTS_SEEN ? &facts->volume_contents : NULL;
	return lvwc_need(round, LVWC_FACT_VOLUME_CONTENTS);
}

static int check_requested(struct lvwc_round *round, const struct lvwc_contents *contents,
			   uint32_t size)
{
	const struct lvwc_snapshot *now = round->snapshot;
	unsigned present = lvwc_sector_size_now(now);

	if (size < present)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "block_size=%u is smaller than the %u-byte sectors of the disks "
				 "under %s; leave block_size out",
				 size, present, round->volume);
	if (lvwc_lv_sectors(now->lv) * LVWC_SECTOR % size)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "the size of %s is not a multiple of block_size=%u, so its end "
				 "would be out of reach; extend it, or leave block_size out",
				 round->volume, size);
	if (size == present)
		return 0;
	LVWC_TRY(lvwc_check_array_sectors(round, size));
	if (contents && contents->block_size && contents->block_size < size)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "%s holds %s, which uses sectors of %u bytes and would break with "
				 "block_size=%u; leave block_size out",
				 round->volume, contents->signatures, contents->block_size, size);
	if (!contents && now->facts.volume_is == LVWC_CONTENTS_HIDDEN &&
	    now->role != LVWC_ROLE_POOL_DATA)
		lvwc_refuse_unless_forced(
			round, LVWC_RISK_SECTOR_SIZE,
			"cannot see whether what %s holds works with block_size=%u; "
			"activate it first, or leave block_size out",
			round->volume, size);
	if (!contents || (!contents->blank && !contents->block_size) || now->device->open_count)
		lvwc_say(round, LVWC_LOG_WARNING,
			 "the sectors of %s grow from %u to %u bytes: any smaller I/O will fail",
			 round->volume, present, size);
	return 0;
}

/* Why the volume keeps its small sectors. */
struct reason {
	char text[640];  /* "" when it need not */
	bool is_certain; /* Large ones would not work at all. */
};

#define BECAUSE(reason, ...)                                                                       \
	((void)lvwc_format((reason)->text, sizeof((reason)->text), __VA_ARGS__))

static void find_certain_reason(const struct lvwc_snapshot *now,
				const struct lvwc_contents *contents, struct reason *reason)
{
	bool uses_them = contents && contents->block_size && contents->block_size < LARGE_BLOCK;

	if (now->role == LVWC_ROLE_POOL_DATA)
		BECAUSE(reason, "it is a thin pool");
	else if (lvwc_lv_sectors(now->lv) * LVWC_SECTOR % LARGE_BLOCK)
		BECAUSE(reason, "its size is not a multiple of 4096");
	else if (uses_them && contents->partition_table[0])
		BECAUSE(reason, "its partition table counts in them");
	else if (uses_them)
		BECAUSE(reason, "what it holds, %s, uses sectors of %u bytes", contents->signatures,
			contents->block_size);
	reason->is_certain = reason->text[0];
}

/* With `is_auto`, being open is no reason by itself. */
static int find_reason(struct lvwc_round *round, const struct lvwc_contents *contents, bool is_auto,
		       struct reason *reason)
{
	const struct lvwc_snapshot *now = round->snapshot;
	/* BlueStore uses direct I/O, but always in whole blocks of 4096 bytes. */
	bool is_bluestore =
		is_auto && contents && strcmp(contents->signatures, "ceph_bluestore") == 0;

	*reason = (struct reason){ 0 };
	find_certain_reason(now, contents, reason);
	if (reason->is_certain)
		return 0;
	if (!contents || !(contents->blank || contents->block_size || is_bluestore))
		BECAUSE(reason, "what it holds may use them");
	else if (now->role == LVWC_ROLE_REAL)
		BECAUSE(reason, "its snapshots may use them");
	if (reason->text[0] || is_bluestore)
		return 0;
	LVWC_TRY(lvwc_need_open_count(round, now->device));
	if (now->device->open_count == 0)
		return 0;
	if (is_auto)
		LVWC_TRY(lvwc_need(round, LVWC_FACT_DIRECT_IO));
	BECAUSE(reason, "%s",
		is_auto ? now->facts.direct_io : "it is open, and a program may be using them");
	return 0;
}

struct cost {
	uint64_t ram_bytes;
	uint64_t pause_ms; /* 0 when no I/O is held */
	char text[128];
};

static struct cost find_cost(const struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
			     struct lvwc_settings settings, uint32_t block_size)
{
	struct cost cost = { 0 };
	struct lvwc_index index;

	settings.block_size = block_size;
	index = lvwc_empty_index(cachevol, &settings);
	cost.ram_bytes = lvwc_index_bytes(index.blocks, index.mode);
	lvwc_format(cost.text, sizeof(cost.text), "%s of RAM",
		    lvwc_format_size(cost.ram_bytes).text);
	if (lvwc_attach_holds_io(round)) {
		cost.pause_ms = lvwc_index_pause_ms(&index);
		lvwc_append(cost.text, sizeof(cost.text), " and a pause of about %s",
			    lvwc_format_duration(cost.pause_ms).text);
	}
	return cost;
}

/* Offers block_size=auto where that would give large blocks, and small ones cost much. */
static int offer_auto(struct lvwc_round *round, const struct lvwc_contents *contents,
		      const struct cost *small, const struct cost *large)
{
	const struct lvwc_change_options *options = &round->request->options;
	struct reason reason;

	if (!options->interactive || options->test ||
	    (small->ram_bytes <= OFFER_ABOVE_BYTES && small->pause_ms <= OFFER_ABOVE_MS))
		return 0;
	LVWC_TRY(find_reason(round, contents, true, &reason));
	if (reason.text[0] || lvwc_need(round, LVWC_FACT_OFFER_ANSWER) == 0)
		return 0;
	lvwc_format(round->wanted.offer, sizeof(round->wanted.offer),
		    "With the %u-byte sectors of %s, the cache takes %s. With 4096-byte sectors it "
		    "takes %s. Nothing is seen to need small ones now, but a program that later "
		    "does direct I/O in less than 4 KiB would get errors.\n"
		    "Use 4096-byte sectors, as block_size=auto would?",
		    lvwc_sector_size_now(round->snapshot), round->volume, small->text, large->text);
	return LVWC_WANTS_FACT;
}

static int keep_small_sectors(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
			      const struct lvwc_contents *contents, const struct reason *reason,
			      struct lvwc_settings *settings)
{
	struct cost small;
	struct cost large;

	settings->block_size = lvwc_sector_size_now(round->snapshot);
	small = find_cost(round, cachevol, *settings, settings->block_size);
	large = find_cost(round, cachevol, *settings, LARGE_BLOCK);
	LVWC_TRY(offer_auto(round, contents, &small, &large));
	/* The size of a cachevol that is yet to be made may still change. */
	if (cachevol->lv)
		lvwc_say(round, LVWC_LOG_NOTICE,
			 "%s keeps its %u-byte sectors, because %s. The cache takes %s%s%s",
			 round->volume, settings->block_size, reason->text, small.text,
			 reason->is_certain ? ""
					    : "; if all its I/O is in multiples of 4 KiB, "
					      "block_size=4096 needs ",
			 reason->is_certain ? "" : large.text);
	return 0;
}

int lvwc_choose_block_size(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
			   struct lvwc_settings *settings)
{
	const struct lvwc_snapshot *now = round->snapshot;
	bool is_auto = settings->auto_block_size || now->facts.offer_accepted;
	unsigned present = lvwc_sector_size_now(now);
	const char *because = "block_size asks for that";
	const struct lvwc_contents *contents;
	struct reason reason = { 0 };
	struct cost cost;

	LVWC_TRY(lvwc_volume_contents(round, &contents));
	if (settings->block_size) {
		LVWC_TRY(check_requested(round, contents, settings->block_size));
	} else {
		if (present < LARGE_BLOCK)
			LVWC_TRY(find_reason(round, contents, is_auto, &reason));
		if (reason.text[0])
			return keep_small_sectors(round, cachevol, contents, &reason, settings);
		settings->block_size = LARGE_BLOCK;
		because = is_auto ? "nothing is seen to need smaller ones"
				  : "nothing on it needs smaller ones";
	}
	if (!cachevol->lv || settings->block_size == present)
		return 0;
	cost = find_cost(round, cachevol, *settings, settings->block_size);
	lvwc_say(
		round, LVWC_LOG_NOTICE,
		"the sector size of %s changes from %u to %u bytes, because %s. The cache takes %s",
		round->volume, present, settings->block_size, because, cost.text);
	return 0;
}

int lvwc_check_detached_sector_size(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	uint32_t size = now->settings.block_size;
	const struct lvwc_contents *contents;

	/* Once the cache has drained on our account, this has been settled. */
	if (!now->cached || (now->active && !now->running) || lvwc_has_done(round, LVWC_DO_DRAIN) ||
	    lvwc_has_done(round, LVWC_DO_STOP_CACHING))
		return 0;
	if (size <= lvwc_lv_sector_size(now->origin) || now->instance.status.error)
		return 0;
	LVWC_TRY(lvwc_volume_contents(round, &contents));
	/* What cannot be read now is no reason to keep a cache. */
	if (!contents || !contents->partition_table[0])
		return 0;
	if (!round->request->options.force)
		return lvwc_fail(
			round->ctx, -EOPNOTSUPP,
			"%s holds a %s partition table that counts in the cache's %u-byte sectors, "
			"and would have sectors of %u bytes without it. lvwc replace moves a "
			"cache and keeps them; --force detaches anyway, losing no data",
			round->volume, contents->partition_table, size,
			lvwc_lv_sector_size(now->origin));
	lvwc_say(round, LVWC_LOG_WARNING,
		 "the %s partition table on %s counts in sectors of %u bytes; reach it with "
		 "\"losetup -P -b %u\"",
		 contents->partition_table, round->volume, size, size);
	return 0;
}
