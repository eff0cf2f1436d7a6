/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/status/array_words.h"

#include <inttypes.h>

#define SAY(part, ...) lvwc_append(out->part, sizeof(out->part), __VA_ARGS__)
/* Adds to a list of commands, which follows a colon. */
#define THEN(format, ...)                                                                          \
	SAY(remedy, "%s \"" format "\"", lvwc_ends_with(out->remedy, "\"") ? "," : ":", __VA_ARGS__)

static struct lvwc_words name_of(const struct lvwc_array_side *side)
{
	return side->name.lv[0] ? lvwc_words("%s/%s", side->name.vg, side->name.lv)
				: lvwc_words("%s", side->path);
}

static void take_out(const struct lvwc_array_above *array, const struct lvwc_array_side *side,
		     struct lvwc_array_words *out)
{
	THEN("mdadm %s --fail %s", array->path, side->path);
	THEN("mdadm %s --remove %s", array->path, side->path);
}

/* Unlike --add and --re-add, this never trusts a superblock or a bitmap, and copies everything. */
static void add_anew(const struct lvwc_array_above *array, const char *path,
		     struct lvwc_array_words *out)
{
	THEN("mdadm %s --add-spare %s", array->path, path);
}

/* The new cache is like this side's. With larger blocks, it would change the array's sectors. */
static void attach(const struct lvwc_cache_status *cache, const char *device, const char *volume,
		   struct lvwc_array_words *out)
{
	struct lvwc_settings settings = cache->facts.settings;

	lvwc_setting_unset(&settings, LVWC_SETTING_CLEANER);
	lvwc_setting_unset(&settings, LVWC_SETTING_START_SECTOR);
	settings.other_key[0] = '\0';
	THEN("lvwc lvconvert --type writecache --cachedevice %s --cachesize %" PRIu64 "k %s %s",
	     device, (uint64_t)(cache->facts.cachevol_bytes / LVWC_KIB),
	     lvwc_settings_as_option(&settings).text, volume);
}

static void make_volume_again(const struct lvwc_cache_status *cache, const char *volume,
			      struct lvwc_array_words *out)
{
	const struct lvwc_array_above *array = &cache->hardware.array;
	const struct lvwc_volume_name *name = &array->lost.name;

	if (array->lost.is_cached)
		THEN("lvwc lvconvert --uncache --discard-cached-writes %s", volume);
	THEN("lvremove %s", volume);
	THEN("vgextend %s DISK", name->vg);
	THEN("vgreduce --removemissing %s", name->vg);
	THEN("lvcreate -n %s -L %" PRIu64 "k %s DISK", name->lv,
	     (uint64_t)(array->member_bytes / LVWC_KIB), name->vg);
	attach(cache, "DEVICE", volume, out);
}

static void mend_volume(const struct lvwc_cache_status *cache, const char *volume,
			struct lvwc_array_words *out)
{
	const struct lvwc_array_above *array = &cache->hardware.array;
	const struct lvwc_array_side *side = &array->lost;
	const bool needs_cache = side->state == LVWC_SIDE_LOST_CACHE || !side->is_cached;

	if (side->state == LVWC_SIDE_HAS_ERROR)
		THEN("lvwc lvchange --refresh %s", volume);
	if (side->state == LVWC_SIDE_LOST_CACHE)
		THEN("lvwc lvconvert --uncache --force %s", volume);
	if (needs_cache && side->lacks_pv)
		THEN("vgreduce --removemissing %s", side->name.vg);
	if (needs_cache && array->free_device[0])
		attach(cache, array->free_device, volume, out);
	if (!side->is_active)
		THEN("lvchange -ay %s", volume);
}

static void word_repair(const struct lvwc_cache_status *cache, struct lvwc_array_words *out)
{
	const struct lvwc_array_above *array = &cache->hardware.array;
	const struct lvwc_array_side *side = &array->lost;
	const struct lvwc_words volume = name_of(side);
	const bool is_volume = side->name.lv[0];

	if (side->is_a_guess)
		SAY(remedy, "make sure of that, as this overwrites %s. Then ", volume.text);
	if (side->ran_alone)
		SAY(remedy,
		    "%s once ran without this side, so make sure that the array has been whole "
		    "since. "
		    "Then ",
		    volume.text);
	if (side->state == LVWC_SIDE_HAS_ERROR || (!is_volume && side->why[0]))
		SAY(remedy, "repair that device, and ");
	SAY(remedy, "rebuild that side from the array");
	if (array->is_stopped)
		THEN("mdadm --run %s", array->path);
	if (side->member)
		take_out(array, side, out);
	if (is_volume && side->state == LVWC_SIDE_LOST_ORIGIN)
		make_volume_again(cache, volume.text, out);
	else if (is_volume)
		mend_volume(cache, volume.text, out);
	add_anew(array, side->path, out);
	if (is_volume && side->state == LVWC_SIDE_LOST_ORIGIN)
		SAY(remedy, ". DISK is the new disk, and DEVICE the one that its cache was on");
	else if (is_volume && !array->free_device[0] &&
		 (side->state == LVWC_SIDE_LOST_CACHE || !side->is_cached))
		SAY(remedy, ". It gets no cache yet, as no blank NVDIMM is seen to suit it");
}

void lvwc_word_lost_side(const struct lvwc_cache_status *cache, struct lvwc_array_words *out)
{
	const struct lvwc_array_above *array = &cache->hardware.array;
	const struct lvwc_array_side *side = &array->lost;

	*out = (struct lvwc_array_words){ 0 };
	if (array->is_stopped)
		SAY(text, "the array %s above has not been started", array->path);
	else
		SAY(text, "the array %s above has only %u of its %u sides", array->path,
		    array->whole_sides, array->sides);
	if (side->path[0])
		SAY(text, "; it lacks %s%s%s%s", side->is_a_guess ? "what seems to be " : "",
		    name_of(side).text, side->why[0] ? ", because " : "", side->why);

	if (side->is_newer) {
		SAY(text, ", and that side has run without this one, so it has writes that the "
			  "array lacks");
		SAY(remedy,
		    "do not rebuild it. Close the array, run \"mdadm --stop %s\", get %s active, "
		    "and "
		    "assemble the array from that",
		    array->path, name_of(side).text);
	} else if (!array->is_stopped && !array->survives) {
		SAY(remedy, "too few are left for a rebuild; bring the lost devices back");
	} else if (side->is_cached && !side->is_active && side->state == LVWC_SIDE_IS_SOUND) {
		/* Only its cache can tell which side is the newer. */
		SAY(remedy, "run \"lvwc lvchange -ay %s\", and look again", name_of(side).text);
	} else if (side->path[0]) {
		word_repair(cache, out);
	} else {
		SAY(remedy,
		    "\"lvwc lvs -v\" shows the cached volumes. Mend or make one of the same size "
		    "with block_size=%u, and rebuild that",
		    cache->facts.settings.block_size);
		if (array->is_stopped)
			THEN("mdadm --run %s", array->path);
		add_anew(array, "VOLUME", out);
	}
}

void lvwc_word_uncached_side(const struct lvwc_cache_status *cache, struct lvwc_array_words *out)
{
	const struct lvwc_array_above *array = &cache->hardware.array;
	const struct lvwc_array_side *side = &array->uncached;
	const bool must_leave = side->sector_size < cache->facts.settings.block_size;

	*out = (struct lvwc_array_words){ 0 };
	SAY(text, "%s, another side of the array %s, has no cache, so writes wait for its disk",
	    name_of(side).text, array->path);
	SAY(remedy, must_leave ? "its sectors grow with a cache, so it must be rebuilt"
			       : "give it one like this side's");
	if (must_leave)
		take_out(array, side, out);
	attach(cache, array->free_device[0] ? array->free_device : "DEVICE", name_of(side).text,
	       out);
	if (must_leave)
		add_anew(array, side->path, out);
}
