/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/hidden_pv/cxl.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "system/device/sysfs.h"

#define BUS "/sys/bus/cxl/devices"
#define MEMORY_DEVICE_CLASS "0x050210"

static uint64_t number_of(const char *folder, const char *attribute)
{
	return strtoull(lvwc_attribute_in(folder, attribute).text, NULL, 0);
}

static bool has_driver(const char *folder)
{
	return access(lvwc_path("%s/driver", folder).text, F_OK) == 0;
}

/* The name of the device that a path in sysfs leads to. */
static struct lvwc_attribute name_at(const char *folder, const char *way)
{
	struct lvwc_attribute name = { "" };
	char path[PATH_MAX];

	if (realpath(lvwc_path("%s/%s", folder, way).text, path))
		lvwc_format(name.text, sizeof(name.text), "%s", basename(path));
	return name;
}

/* Each decoder of a memory device gives a share of it to one region. */
static uint64_t unassembled_bytes(const char *memdev, struct lvwc_attribute *stopped_region)
{
	LVWC_AUTO(globfree) glob_t decoders = lvwc_glob(BUS "/endpoint*/decoder*");
	uint64_t bytes = number_of(memdev, "pmem/size");

	for (size_t i = 0; i < decoders.gl_pathc; i++) {
		const char *decoder = decoders.gl_pathv[i];
		const struct lvwc_attribute region = lvwc_attribute_in(decoder, "region");

		if (!region.text[0] ||
		    strcmp(lvwc_attribute_in(decoder, "mode").text, "pmem") != 0 ||
		    strcmp(name_at(decoder, "../uport").text, basename(memdev)) != 0)
			continue;
		if (has_driver(lvwc_path(BUS "/pmem_%s", region.text).text))
			bytes -= LVWC_MIN(bytes, number_of(decoder, "dpa_size"));
		else
			*stopped_region = region;
	}
	return bytes;
}

static bool find_driverless(struct lvwc_hidden_pv *out)
{
	LVWC_AUTO(globfree) glob_t devices = lvwc_glob("/sys/bus/pci/devices/*");

	for (size_t i = 0; i < devices.gl_pathc; i++) {
		const char *device = devices.gl_pathv[i];

		if (strcmp(lvwc_attribute_in(device, "class").text, MEMORY_DEVICE_CLASS) != 0 ||
		    has_driver(device))
			continue;
		lvwc_format(out->place, sizeof(out->place),
			    "the CXL memory at %s, which has no driver", basename(device));
		lvwc_format(out->remedy, sizeof(out->remedy),
			    "run \"modprobe -a cxl_acpi cxl_pci cxl_mem cxl_pmem\"");
		return true;
	}
	return false;
}

bool lvwc_find_unassembled_cxl(uint64_t bytes, struct lvwc_hidden_pv *out)
{
	LVWC_AUTO(globfree) glob_t memdevs = lvwc_glob(BUS "/mem*");
	LVWC_AUTO(globfree) glob_t roots = lvwc_glob(BUS "/root*/decoder*");
	struct lvwc_attribute region = { "" };
	char names[256] = "";
	uint64_t sum = 0;

	for (size_t i = 0; i < memdevs.gl_pathc; i++) {
		const uint64_t share = unassembled_bytes(memdevs.gl_pathv[i], &region);

		if (share)
			lvwc_append(names, sizeof(names), " %s", basename(memdevs.gl_pathv[i]));
		sum += share;
	}
	if (sum < bytes)
		return find_driverless(out);
	lvwc_format(out->place, sizeof(out->place), "the CXL %s on%s, which is not %s",
		    region.text[0] ? region.text : "region", names,
		    region.text[0] ? "enabled" : "assembled");
	if (region.text[0])
		lvwc_format(out->remedy, sizeof(out->remedy), "run \"cxl enable-region %s\"",
			    region.text);
	else if (roots.gl_pathc == 1 && !strchr(names + 1, ' '))
		lvwc_format(out->remedy, sizeof(out->remedy),
			    "run \"cxl create-region -t pmem -m -d %s -w 1%s\"",
			    basename(roots.gl_pathv[0]), names);
	else /* Nothing on the devices says how they were interleaved. */
		lvwc_format(
			out->remedy, sizeof(out->remedy),
			"make that again with cxl create-region, with the same order of devices "
			"and granularity as before");
	return true;
}

static void describe_region(const char *region, char *command, size_t size)
{
	const unsigned ways = (unsigned)number_of(region, "interleave_ways");

	lvwc_format(command, size, "cxl create-region -t pmem -m -d %s -w %u -g %s -s %s",
		    name_at(region, "..").text, ways,
		    lvwc_attribute_in(region, "interleave_granularity").text,
		    lvwc_attribute_in(region, "size").text);
	for (unsigned i = 0; i < ways; i++) {
		const struct lvwc_path decoder = lvwc_path(
			BUS "/%s", lvwc_attribute_in(region, lvwc_path("target%u", i).text).text);

		if (number_of(decoder.text, "locked")) {
			command[0] = '\0';
			return;
		}
		lvwc_append(command, size, " %s", name_at(decoder.text, "../uport").text);
	}
}

void lvwc_cxl_region_command(dev_t pmem_disk, char *command, size_t size)
{
	LVWC_AUTO(globfree) glob_t regions = { 0 };

	command[0] = '\0';
	if (strcmp(lvwc_sysfs_string(pmem_disk, "device/../../provider").text, "CXL") != 0)
		return;
	regions = lvwc_glob(BUS "/region*");
	/* The two buses number their regions independently. */
	for (size_t i = 0; i < regions.gl_pathc; i++)
		if (strcmp(lvwc_attribute_in(regions.gl_pathv[i], "resource").text,
			   lvwc_sysfs_string(pmem_disk, "device/../resource").text) == 0)
			describe_region(regions.gl_pathv[i], command, size);
}
