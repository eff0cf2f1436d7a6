/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/presence.h"

#include <fcntl.h>
#include <linux/loop.h>
#include <linux/major.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include "system/device/array.h"
#include "system/device/dm_task.h"
#include "system/device/raid_levels.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

#define MOST_DEPTH 32
#define MOST_MEMBERS (2 * LVWC_MOST_LEGS) /* Each leg of dm-raid has a device for its metadata. */

/* A device, and what is known of those one layer down. */
struct layer {
	struct lvwc_outage *outage;
	unsigned depth;
	size_t dead_count;
	size_t living_count;
	dev_t living[MOST_MEMBERS];
};

static bool note_path(struct lvwc_outage *outage, const char *path, const char *state)
{
	struct lvwc_lost_device *lost = outage->lost;

	while (lost < outage->lost + outage->count && strcmp(lost->path, path) != 0)
		lost++;
	if (lost < outage->lost + outage->count || outage->count == LVWC_MOST_LOST_DEVICES)
		return true;
	lvwc_format(lost->path, sizeof(lost->path), "%s", path);
	lost->state = state;
	lvwc_append(outage->words, sizeof(outage->words), "%s%s is %s",
		    outage->count++ ? " and " : "", path, state);
	return true;
}

static bool note(struct lvwc_outage *outage, dev_t device, const char *state)
{
	return note_path(outage, lvwc_stack_name(device).text, state);
}

/* These are SCSI's states, and those of an NVMe controller, in which requests fail at once. */
static bool is_offline(dev_t device)
{
	static const char *const states[] = { "offline", "transport-offline", "cancel",
					      "deleted", "deleting",          "dead" };
	const struct lvwc_attribute state = lvwc_sysfs_string(device, "device/state");

	for (size_t i = 0; i < LVWC_COUNT(states); i++)
		if (lvwc_starts_with(state.text, states[i]))
			return true;
	return false;
}

/* The device that a loop device lies on, or that has its file's filesystem; else 0. */
static dev_t device_under_loop(dev_t loop)
{
	LVWC_AUTO(lvwc_fd_release) int fd = open(lvwc_stack_name(loop).text, O_RDONLY | O_CLOEXEC);
	struct loop_info64 info;

	if (fd < 0 || ioctl(fd, LOOP_GET_STATUS64, &info) < 0)
		return 0;
	if (info.lo_rdevice)
		return info.lo_rdevice;
	return major(info.lo_device) ? info.lo_device : 0;
}

static bool is_living(const struct layer *layer, dev_t member)
{
	for (size_t i = 0; i < layer->living_count; i++)
		if (layer->living[i] == member)
			return true;
	return false;
}

/* The table ends with two devices for each leg. The status has a letter for each, "A" in sync. */
static bool raid_survives(const struct layer *layer, char *table, char *status)
{
	const char *level = strsep(&status, " ");
	const char *letters = strsep(&status, " ") ? strsep(&status, " ") : NULL;
	struct lvwc_raid_set set = { .count = letters ? strlen(letters) : 0 };

	for (size_t leg = LVWC_MIN(set.count, LVWC_MOST_LEGS), word = 0; leg > 0; word++) {
		char *last = strrchr(table, ' ');
		dev_t data;

		if (!last)
			return false;
		*last = '\0';
		if (word % 2)
			continue;
		leg--;
		/* During the first synchronisation, no leg is called in sync. */
		set.is_whole[leg] = lvwc_parse_device(last + 1, &data) && is_living(layer, data) &&
				    letters[leg] == (strchr(letters, 'A') ? 'A' : 'a');
	}
	return lvwc_raid_survives(level, &set);
}

static bool mapping_survives(const struct layer *layer, const char *name)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table status = { 0 };
	struct lvwc_ctx unheard = { 0 };
	struct lvwc_dm_device device = { 0 };
	const char *type;

	lvwc_format(device.name, sizeof(device.name), "%s", name);
	if (lvwc_dm_table_read(&unheard, &device, LVWC_TABLE_LIVE, &table) < 0 || !table.count)
		return layer->dead_count == 0;
	type = table.targets[0].type;
	if (layer->dead_count == 0)
		return table.count > 1 || strcmp(type, "error") != 0;
	/* The mirror of a pvmove has each extent in only one place. */
	if (strcmp(type, "multipath") == 0 ||
	    (strcmp(type, "mirror") == 0 && !strstr(name, "pvmove")))
		return layer->living_count > 0;
	return strcmp(type, "raid") == 0 &&
	       lvwc_dm_table_read(&unheard, &device, LVWC_TABLE_STATUS, &status) == 0 &&
	       status.count &&
	       raid_survives(layer, table.targets[0].arguments, status.targets[0].arguments);
}

static bool is_dead(dev_t device, struct lvwc_outage *outage, unsigned depth);

static void look_at_member(const char *path, dev_t member, void *data)
{
	struct layer *layer = data;

	if (member ? is_dead(member, layer->outage, layer->depth + 1)
		   : note_path(layer->outage, path, "gone"))
		layer->dead_count++;
	else if (layer->living_count < MOST_MEMBERS)
		layer->living[layer->living_count++] = member;
}

static bool is_dead(dev_t device, struct lvwc_outage *outage, unsigned depth)
{
	struct layer layer = { .outage = outage, .depth = depth };
	dev_t lower = major(device) == LOOP_MAJOR && !lvwc_stack_disk_of(device)
			      ? device_under_loop(device)
			      : lvwc_stack_disk_of(device);
	const struct lvwc_attribute name = lvwc_sysfs_string(device, "dm/name");
	uint64_t sectors = 1;
	bool survives;

	if (depth == MOST_DEPTH)
		return false;
	/* A mapping cannot go while it is held, so one that is not there was just taken down. */
	if (!dm_is_dm_major(major(device)) && lvwc_sysfs_u64(device, "size", &sectors) == -ENOENT)
		return note(outage, device, "gone");
	if (lower)
		return is_dead(lower, outage, depth + 1);
	/* A network disk without its server, or a drive without its medium, has no size. */
	if (sectors == 0 || is_offline(device))
		return note(outage, device, "offline");
	lvwc_stack_each_member(device, look_at_member, &layer);
	/* A killed remap leaves a live table of errors, and the members of the loaded one. */
	if (name.text[0])
		survives = (layer.living_count && !layer.dead_count && depth > 0) ||
			   mapping_survives(&layer, name.text);
	else
		survives = (!layer.dead_count && !lvwc_sysfs_number(device, "md/degraded")) ||
			   lvwc_array_survives(device, layer.living, layer.living_count);
	return !survives && (layer.dead_count || note(outage, device, "dead"));
}

void lvwc_probe_outage(dev_t device, struct lvwc_outage *out)
{
	*out = (struct lvwc_outage){ 0 };
	out->is_dead = is_dead(device, out, 0);
}

bool lvwc_device_is_dead(dev_t device)
{
	struct lvwc_outage outage;

	lvwc_probe_outage(device, &outage);
	return outage.is_dead;
}
