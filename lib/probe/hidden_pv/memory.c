/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/hidden_pv/memory.h"

#include <string.h>
#include <unistd.h>

#include "probe/hidden_pv/cxl.h"
#include "system/device/sysfs.h"

#define BUS "/sys/bus/nd/devices"
#define NVDIMM_BUSES "/sys/bus/acpi/devices/ACPI0012:*"

/* Such a DIMM is in no region, as when another of its interleave set is absent. */
static bool has_unmapped_dimm(void)
{
	LVWC_AUTO(globfree) glob_t found = lvwc_glob(BUS "/nmem*/nfit");

	for (size_t i = 0; i < found.gl_pathc; i++)
		if (strstr(lvwc_attribute_in(found.gl_pathv[i], "flags").text, "map_fail"))
			return true;
	return false;
}

/* A namespace whose labels are lost or locked leaves its data in the region's free space. */
static uint64_t bytes_in_no_namespace(const struct lvwc_pmem *pmem)
{
	const struct lvwc_path region = lvwc_path(BUS "/%s", pmem->region);
	uint64_t bytes = 0;

	if (strcmp(pmem->name, pmem->region) == 0)
		return (uint64_t)pmem->size_bytes;
	lvwc_parse_u64(lvwc_attribute_in(region.text, "available_size").text, &bytes);
	return bytes;
}

static void doubt(struct search *search, const char *place, const char *remedy)
{
	lvwc_note_place(search, LVWC_PV_PERHAPS_INSIDE, place, remedy);
}

static void examine(struct search *search, const struct lvwc_pmem *pmem)
{
	const bool is_closed = !pmem->device && (uint64_t)pmem->size_bytes >= search->bytes;

	if (is_closed && !pmem->enabled)
		doubt(search, TEXT(search, "%s, which is disabled", pmem->name),
		      "enable that with ndctl");
	else if (is_closed && pmem->mode)
		doubt(search,
		      TEXT(search, "%s, which has no block device in mode %s", pmem->name,
			   pmem->mode),
		      "copy its contents to a file with daxio, and look there");
	else if (bytes_in_no_namespace(pmem) >= search->bytes)
		doubt(search, TEXT(search, "the part of %s that is in no namespace", pmem->region),
		      "unlock its DIMMs or restore their labels with ndctl");
}

void lvwc_note_closed_memory(struct search *search)
{
	struct lvwc_pmem_list *list = NULL;
	const struct lvwc_pmem *pmem;
	struct lvwc_hidden_pv cxl;

	if (access("/sys/module/nfit", F_OK) != 0 && lvwc_has_match(NVDIMM_BUSES))
		doubt(search, "an NVDIMM that has no driver", "run \"modprobe nfit\"");
	if (has_unmapped_dimm())
		doubt(search, "an NVDIMM that the firmware has not mapped",
		      "complete its interleave set");
	if (lvwc_find_unassembled_cxl(search->bytes, &cxl))
		doubt(search, cxl.place, cxl.remedy);
	if (lvwc_pmem_list(search->vg->ctx, 0, &list) < 0) {
		doubt(search, "persistent memory that cannot be listed",
		      "see why with \"lvwc devices\"");
		return;
	}
	for (size_t i = 0; (pmem = lvwc_pmem_get(list, i)); i++)
		examine(search, pmem);
	lvwc_pmem_list_free(list);
}
