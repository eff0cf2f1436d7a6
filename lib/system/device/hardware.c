/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/hardware.h"

#include <stdlib.h>
#include <string.h>

#include "system/device/backing.h"
#include "system/device/sysfs.h"

struct search {
	dev_t other;
	dev_t layer; /* of the first device */
	char *name;
};

/* Two namespaces of an NVMe drive have one parent. So have those of a region, one level up. */
static bool find_parent(dev_t device, char path[PATH_MAX])
{
	char *region;

	if (!realpath(lvwc_sysfs_path(device, "device").text, path))
		return false;
	region = strstr(path, "/ndbus") ? strstr(path, "/region") : NULL;
	if (region)
		*strchrnul(region + 1, '/') = '\0';
	return true;
}

/* A mapping of a region reads "nmem0,OFFSET,SIZE,POSITION". */
static bool read_dimm(const char *region, unsigned index, char name[LVWC_NODE_SIZE])
{
	char line[256];

	return lvwc_read_text(lvwc_path("%s/mapping%u", region, index).text, line, sizeof(line)) ==
		       0 &&
	       lvwc_format(name, LVWC_NODE_SIZE, "%.*s", (int)strcspn(line, ","), line);
}

static bool find_shared_dimm(const char *one, const char *other, char name[LVWC_NODE_SIZE])
{
	char second[LVWC_NODE_SIZE];

	for (unsigned i = 0; read_dimm(one, i, name); i++)
		for (unsigned j = 0; read_dimm(other, j, second); j++)
			if (strcmp(name, second) == 0)
				return true;
	return false;
}

static bool is_shared(dev_t layer, void *data)
{
	struct search *search = data;
	char one[PATH_MAX];
	char other[PATH_MAX];

	if (layer == search->layer) {
		const dev_t disk = lvwc_stack_find_disk(layer, layer, true);

		lvwc_format(search->name, LVWC_NODE_SIZE, "%s",
			    lvwc_stack_name(disk ? disk : layer).text);
		return true;
	}
	if (!find_parent(search->layer, one) || !find_parent(layer, other))
		return false;
	if (find_shared_dimm(one, other, search->name))
		return true;
	lvwc_format(search->name, LVWC_NODE_SIZE, "%s", basename(one));
	return strcmp(one, other) == 0;
}

static bool is_under_other(dev_t layer, void *data)
{
	struct search *search = data;

	search->layer = layer;
	return lvwc_backing_walk(search->other, is_shared, search);
}

bool lvwc_find_shared_hardware(dev_t one, dev_t other, char name[LVWC_NODE_SIZE])
{
	struct search search = { .other = other, .name = name };

	if (lvwc_backing_walk(one, is_under_other, &search))
		return true;
	name[0] = '\0';
	return false;
}
