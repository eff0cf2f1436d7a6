/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/hidden_pv/containers.h"

#include <string.h>

#include "system/device/holder.h"

static const struct {
	const char *type_suffix;
	struct lvwc_container container;
} by_type[] = {
	{ "crypto_LUKS",
	  { "a locked LUKS device", "open it with cryptsetup", LVWC_HOLDS_ITS_SIZE } },
	{ "BitLocker",
	  { "a locked BitLocker device", "open it with cryptsetup", LVWC_HOLDS_ITS_SIZE } },
	{ "cs_fvault2",
	  { "a locked FileVault device", "open it with cryptsetup", LVWC_HOLDS_ITS_SIZE } },
	{ "DM_integrity",
	  { "a closed dm-integrity device", "open it with integritysetup", LVWC_HOLDS_ITS_SIZE } },
	{ "bcache",
	  { "a stopped bcache device", "register it in /sys/fs/bcache", LVWC_HOLDS_ITS_SIZE } },
	{ "drbd", { "a stopped DRBD device", "bring it up with drbdadm", LVWC_HOLDS_ITS_SIZE } },
	{ "_raid_member",
	  { "a member of a stopped RAID array", "assemble that with mdadm",
	    LVWC_HOLDS_WITH_OTHERS } },
	{ "vdo", { "a stopped VDO device", "start it", LVWC_HOLDS_ANY_SIZE } },
	{ "stratis", { "a member of a stopped Stratis pool", "start that", LVWC_HOLDS_ANY_SIZE } },
	{ "zfs_member",
	  { "a member of an exported ZFS pool", "import that", LVWC_HOLDS_ANY_SIZE } },
};

static const struct lvwc_container disk_image = { "a virtual machine's disk image",
						  "make it raw with qemu-img convert",
						  LVWC_HOLDS_ANY_SIZE };
static const struct lvwc_container packed = { "compressed or archived data", "unpack it",
					      LVWC_HOLDS_ANY_SIZE };
static const struct lvwc_container raw_namespace = {
	"the raw form of an fsdax, devdax or sector namespace",
	"let the kernel bring that up, without force_raw", LVWC_HOLDS_ITS_SIZE
};

static const struct {
	size_t offset;
	const char *magic;
	const struct lvwc_container *container;
} by_magic[] = {
	{ 0, "QFI\xfb", &disk_image },
	{ 0, "KDMV", &disk_image },
	{ 0, "vhdxfile", &disk_image },
	{ 0, "conectix", &disk_image },
	{ 64, "\x7f\x10\xda\xbe", &disk_image }, /* VDI */
	{ 0, "\x1f\x8b\x08", &packed },          /* gzip */
	{ 0, "\xfd\x37zXZ", &packed },
	{ 0, "\x28\xb5\x2f\xfd", &packed }, /* zstd */
	{ 0, "\x04\x22\x4d\x18", &packed }, /* lz4 */
	{ 4, "1AY&SY", &packed },           /* bzip2 */
	{ 0, "PK\x03\x04", &packed },
	{ 257, "ustar", &packed },
	{ 4096, "NVDIMM_PFN_INFO", &raw_namespace },
	{ 4096, "NVDIMM_DAX_INFO", &raw_namespace },
	{ 4096, "BTT_ARENA_INFO", &raw_namespace },
	{ 0, "BTT_ARENA_INFO", &raw_namespace },
};

const struct lvwc_container *lvwc_container_by_signature(blkid_probe probe, const char *node,
							 bool *recognised, bool *failed)
{
	const char *type;
	int rc;

	/* Of several signatures, any may be the one in use. */
	while ((rc = blkid_do_probe(probe)) == 0) {
		*recognised = true;
		/* ZFS claims its devices without showing in sysfs. */
		if (blkid_probe_lookup_value(probe, "TYPE", &type, NULL) != 0 ||
		    (node && strcmp(type, "zfs_member") == 0 && lvwc_is_claimed(node)))
			continue;
		for (size_t i = 0; i < LVWC_COUNT(by_type); i++)
			if (lvwc_ends_with(type, by_type[i].type_suffix))
				return &by_type[i].container;
	}
	*failed |= rc < 0;
	return NULL;
}

const struct lvwc_container *lvwc_container_by_magic(const uint8_t head[LVWC_CONTAINER_HEAD_BYTES])
{
	for (size_t i = 0; i < LVWC_COUNT(by_magic); i++) {
		const char *magic = by_magic[i].magic;

		if (memcmp(head + by_magic[i].offset, magic, strlen(magic)) == 0)
			return by_magic[i].container;
	}
	return NULL;
}

bool lvwc_has_partitions_or_md(const uint8_t head[LVWC_CONTAINER_HEAD_BYTES])
{
	static const char md_magic[] = "\xfc\x4e\x2b\xa9";

	return memcmp(head + 510, "\x55\xaa", 2) == 0 || memcmp(head, md_magic, 4) == 0 ||
	       memcmp(head + 4096, md_magic, 4) == 0;
}
