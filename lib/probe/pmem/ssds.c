/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/pmem/ssds.h"

#include <string.h>

#include "probe/pmem/vacancy.h"
#include "system/device/media.h"
#include "system/device/partition.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

static void add_disk(struct lvwc_pmem_list *list, dev_t number, const char *path)
{
	struct lvwc_attribute model = lvwc_sysfs_string(number, "device/model");
	size_t length = strlen(model.text);
	uint64_t node;

	while (length && model.text[length - 1] == ' ')
		model.text[--length] = '\0';
	lvwc_pmem_add(
		list,
		&(struct lvwc_pmem){
			.name = lvwc_pmem_text(list, "%s", path + strlen("/dev/")),
			.device = lvwc_pmem_text(list, "%s", path),
			.number = number,
			.enabled = true,
			.size_bytes = (int64_t)(lvwc_sysfs_number(number, "size") * LVWC_SECTOR),
			.numa_node = lvwc_sysfs_numa_node(number, &node) ? (int)node : -1,
			.bad_blocks = -1,
			.health = LVWC_PMEM_UNKNOWN,
			.dimms = lvwc_pmem_extend(list, NULL, NULL),
			.is_disk = true,
			.is_ssd = lvwc_is_solid_state(number),
			.model = length ? lvwc_pmem_text(list, "%s", model.text) : NULL,
		});
}

void lvwc_add_disks(struct lvwc_pmem_list *list)
{
	struct lvwc_media media;
	char path[LVWC_NODE_SIZE];

	lvwc_foreach_device(at, LVWC_EVERY_DEVICE, 0)
		if (!lvwc_stack_disk_of(at.device) && lvwc_is_hardware(at.device) &&
		    lvwc_sysfs_number(at.device, "size") &&
		    lvwc_probe_media(list->ctx, at.device, &media) == 0 && !media.pmem_disk &&
		    !media.dax && lvwc_stack_node(at.device, path, sizeof(path)))
			add_disk(list, at.device, path);
}

static void add_vacancy(struct lvwc_pmem_list *list, struct lvwc_pmem *device, dev_t number)
{
	struct lvwc_vacancy vacancy;
	char path[LVWC_NODE_SIZE];

	if (lvwc_stack_node(number, path, sizeof(path)) &&
	    lvwc_find_vacancy(list->ctx, number, path, &vacancy))
		lvwc_pmem_add_room(
			list, device,
			&(struct lvwc_pmem_room){ .device = path,
						  .bytes = vacancy.bytes,
						  .needs_partition = vacancy.needs_partition,
						  .may_hold_data = vacancy.may_hold_data });
}

void lvwc_find_vacancies(struct lvwc_pmem_list *list, struct lvwc_pmem *device)
{
	if (!device->vgs || !device->number)
		return;
	device->rooms = lvwc_pmem_extend(list, device->rooms, NULL);
	add_vacancy(list, device, device->number);
	lvwc_foreach_device(at, LVWC_PARTITIONS_OF, device->number)
		add_vacancy(list, device, at.device);
}

static bool holds_cache(const struct lvwc_pmem *device)
{
	return (device->caches && device->caches[0]) ||
	       (device->other_caches && device->other_caches[0]);
}

/* Many a virtual SSD claims to rotate. */
bool lvwc_is_plain_disk(const struct lvwc_pmem *device)
{
	return device->is_disk && !device->is_ssd && !holds_cache(device);
}

void lvwc_drop_idle_disks(struct lvwc_pmem_list *list)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++) {
		struct lvwc_pmem *device = list->devices[i];

		if (!device->is_disk || holds_cache(device) ||
		    (device->is_ssd && (!device->rooms || device->rooms[0] || device->problems[0])))
			list->devices[kept++] = device;
	}
	list->devices[list->count = kept] = NULL;
}
