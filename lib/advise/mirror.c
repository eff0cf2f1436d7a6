/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "advise/mirror.h"

#include "advise/reasons.h"

#define RISK "The origin is redundant, but one failed cache device would lose the newest data"

void lvwc_consider_mirror(struct lvwc_advice *advice)
{
	const struct lvwc_subject *subject = &advice->subject;
	const uint64_t room = LVWC_MIN(subject->place.free_bytes, subject->second_place.free_bytes);

	/* Each leg needs an extent for its superblock. */
	if (subject->place.kind != LVWC_PLACE_SSD || !subject->second_place.kind ||
	    room <= subject->extent_bytes)
		return;
	advice->is_mirrored = true;
	advice->cache_bytes = LVWC_MIN(advice->cache_bytes, room - subject->extent_bytes);
	lvwc_because(advice, RISK ", so %s gets a second copy of the %s.",
		     subject->second_place.path, SIZE(advice->cache_bytes));
}

struct lvwc_words lvwc_mirror_options(const struct lvwc_advice *advice)
{
	const struct lvwc_subject *subject = &advice->subject;

	if (!advice->is_mirrored)
		return (struct lvwc_words){ "" };
	return lvwc_words(" --cachemirrors 1 --cachedevice %s%s", subject->second_place.path,
			  subject->second_place.is_divided && !subject->place.is_divided
				  ? " --partition"
				  : "");
}

void lvwc_offer_mirror(struct lvwc_advice *advice)
{
	const struct lvwc_subject *subject = &advice->subject;
	const struct lvwc_place *second = &subject->second_place;
	const bool is_on_pmem = subject->cached ? subject->cache.mode == LVWC_MODE_PMEM
						: subject->place.kind > LVWC_PLACE_SSD;

	/* A cache that is advised to move may go to that very device. */
	if (!subject->lacks_mirror || advice->verdict != LVWC_VERDICT_CACHE ||
	    advice->is_mirrored || (subject->cached && advice->cache_bytes))
		return;
	advice->needs_place = true;
	if (!second->kind ||
	    second->free_bytes < LVWC_MAX(advice->cache_bytes, subject->cachevol_bytes))
		return;
	lvwc_because(advice,
		     RISK
		     ". %s\"lvwc replace --cachemirrors 1 --cachedevice %s%s %s\" adds a second "
		     "copy%s.",
		     subject->cached ? "" : "Afterwards, ", second->path,
		     second->is_divided ? " --partition" : "", subject->volume,
		     is_on_pmem ? ", at the price of the slower ssd mode" : "");
}
