/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/sides.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "system/device/presence.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

#define KERNEL_RECORD_SIZE 8192
/* An error of a disk that is older than this did not cause the cache's. */
#define LONGEST_DELAY_US 10000000

struct walk {
	void (*visit)(const char *path, void *data);
	void *data;
	size_t count;
	char seen[16 * LVWC_DEVICE_LIST_SIZE]; /* the paths so far, one on each line */
};

/* A hidden LV has a suffix after its UUID, or is a leg of a RAID set. */
static bool is_hidden_lv(dev_t device)
{
	const struct lvwc_attribute uuid = lvwc_sysfs_string(device, "dm/uuid");
	const struct lvwc_attribute name = lvwc_sysfs_string(device, "dm/name");

	return lvwc_starts_with(uuid.text, "LVM-") &&
	       (strchr(uuid.text + strlen("LVM-"), '-') || strstr(name.text, "_rimage_") ||
		strstr(name.text, "_rmeta_") || strstr(name.text, "pvmove"));
}

static void visit_pvs(const char *path, dev_t device, void *data)
{
	struct walk *walk = data;
	size_t before = walk->count;

	if (device && is_hidden_lv(device))
		lvwc_stack_each_member(device, visit_pvs, data);
	/* A hidden LV that maps only errors stands for itself. */
	if (walk->count > before)
		return;
	walk->count++;
	/* A RAID leg and its metadata lie on one PV. */
	if (strstr(walk->seen, lvwc_path("%s\n", path).text))
		return;
	lvwc_append(walk->seen, sizeof(walk->seen), "%s\n", path);
	walk->visit(path, walk->data);
}

void lvwc_each_pv_under(dev_t device, void (*visit)(const char *path, void *data), void *data)
{
	visit_pvs(lvwc_stack_name(device).text, device,
		  &(struct walk){ .visit = visit, .data = data });
}

struct listing {
	const char *separator;
	char *text;
};

static void add_path(const char *path, void *data)
{
	const struct listing *listing = data;

	lvwc_append(listing->text, LVWC_DEVICE_LIST_SIZE, "%s%s",
		    listing->text[0] ? listing->separator : "", path);
}

void lvwc_list_pvs_under(dev_t device, const char *separator, char list[LVWC_DEVICE_LIST_SIZE])
{
	struct listing listing = { .separator = separator };

	listing.text = list;
	lvwc_each_pv_under(device, add_path, &listing);
}

/* Takes the disk from a record such as "I/O error, dev sda, sector 8", or gives 0. */
static dev_t disk_in_record(const char *record)
{
	const char *name = strstr(record, " error, dev ");

	if (!name)
		return 0;
	name += strlen(" error, dev ");
	return lvwc_stack_read_number(
		lvwc_path("/sys/class/block/%.*s/dev", (int)strcspn(name, ","), name).text);
}

/* A record starts with its level, its number and its time, and a comma after each. */
static uint64_t time_of_record(const char *record)
{
	for (unsigned i = 0; i < 2 && strchr(record, ','); i++)
		record = strchr(record, ',') + 1;
	return strtoull(record, NULL, 10);
}

/* The last disk of either side that had an error just before a writecache reported one, or 0. */
static dev_t disk_in_kernel_log(dev_t origin, dev_t cache)
{
	LVWC_AUTO(lvwc_fd_release) int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char record[KERNEL_RECORD_SIZE];
	uint64_t suspect_us = 0;
	dev_t suspect = 0;
	dev_t failed = 0;
	ssize_t length;

	/* EPIPE only says that records were overwritten meanwhile. */
	while ((length = read(log, record, sizeof(record) - 1)) > 0 ||
	       (length < 0 && errno == EPIPE)) {
		dev_t disk;

		record[LVWC_MAX(length, 0)] = '\0';
		disk = disk_in_record(record);
		if (lvwc_stack_lies_on(origin, disk) || lvwc_stack_lies_on(cache, disk)) {
			suspect = disk;
			suspect_us = time_of_record(record);
		} else if (strstr(record, "device-mapper: writecache: ")) {
			failed = time_of_record(record) - suspect_us < LONGEST_DELAY_US ? suspect
											: 0;
		}
	}
	return failed;
}

static void list_if_dead(dev_t side, char list[LVWC_DEVICE_LIST_SIZE])
{
	struct lvwc_outage outage;

	lvwc_probe_outage(side, &outage);
	for (size_t i = 0; outage.is_dead && i < outage.count; i++)
		lvwc_append(list, LVWC_DEVICE_LIST_SIZE, "%s%s", list[0] ? " or " : "",
			    outage.lost[i].path);
}

void lvwc_name_failed_device(dev_t origin, dev_t cache, bool cache_is_sound,
			     char list[LVWC_DEVICE_LIST_SIZE])
{
	dev_t disk;

	list[0] = '\0';
	list_if_dead(origin, list);
	list_if_dead(cache, list);
	if (list[0])
		return;
	disk = disk_in_kernel_log(origin, cache);
	lvwc_list_pvs_under(disk ? disk : origin, " or ", list);
	if (!disk && !cache_is_sound)
		lvwc_list_pvs_under(cache, " or ", list);
}
