/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/boot/layers.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "format/metadata/names.h"
#include "probe/boot/boot_volume.h"
#include "probe/boot/settings.h"
#include "system/device/backing.h"
#include "system/device/encryption.h"
#include "system/device/mounts.h"
#include "system/device/sysfs.h"

#define ARRAY_LINKS "/dev/disk/by-id/md-uuid-"
#define MDADM_CONF "/etc/mdadm/mdadm.conf"
#define UUID_DIGITS 32

struct search {
	struct lvwc_ctx *ctx;
	const struct lvwc_generator *generator;
	struct lvwc_boot_layers *layers;
	char node[LVWC_NAME_SIZE + 16]; /* of the layer in hand */
};

void lvwc_boot_need_file(struct lvwc_boot_layers *layers, const char *path_end, const char *remedy)
{
	struct lvwc_boot_file *file = &layers->files[layers->file_count];

	for (size_t i = 0; i < layers->file_count; i++)
		if (strcmp(layers->files[i].path_end, path_end) == 0)
			return;
	if (layers->file_count == LVWC_MOST_BOOT_FILES)
		return;
	lvwc_format(file->path_end, sizeof(file->path_end), "%s", path_end);
	file->remedy = remedy;
	layers->file_count++;
}

/* Each tool puts its own marks between the digits of a UUID. */
static bool is_uuid(const char *value, const char *file, void *wanted)
{
	const char *other = wanted;

	(void)file;
	value += lvwc_starts_with(value, "luks-") ? strlen("luks-") : 0;
	for (size_t i = 0; i < UUID_DIGITS; i++, value++, other++) {
		value += strspn(value, ":-");
		other += strspn(other, ":-");
		if (!*value || tolower((unsigned char)*value) != tolower((unsigned char)*other))
			return false;
	}
	return true;
}

/* dracut sets up only what the kernel's command line names. */
static int check_command_line(struct search *search, const char *key, char *uuid)
{
	char line[4096] = "";

	(void)lvwc_read_text("/proc/cmdline", line, sizeof(line));
	if (lvwc_is_among(line, "rd.auto", strlen("rd.auto")) ||
	    lvwc_is_among(line, "rd.auto=1", strlen("rd.auto=1")) ||
	    lvwc_boot_each_setting("{/proc/cmdline,/etc/dracut.conf,/etc/dracut.conf.d/*.conf}",
				   key, is_uuid, uuid))
		return 0;
	return lvwc_fail(search->ctx, -EOPNOTSUPP,
			 "dracut would not set up %s; add kernel_cmdline+=\" %s%s \" to a file in "
			 "/etc/dracut.conf.d",
			 search->node, key, uuid);
}

static bool find_array_uuid(dev_t array, char *uuid, size_t size)
{
	LVWC_AUTO(globfree) glob_t links = lvwc_glob(ARRAY_LINKS "*");

	for (size_t i = 0; i < links.gl_pathc; i++)
		if (lvwc_device_at(links.gl_pathv[i]) == array)
			return lvwc_format(uuid, size, "%s",
					   links.gl_pathv[i] + strlen(ARRAY_LINKS));
	return false;
}

static int add_array(struct search *search, dev_t array)
{
	const struct lvwc_attribute level = lvwc_sysfs_string(array, "md/level");
	const bool has_parity =
		strlen(level.text) == strlen("raid5") && strchr("456", level.text[4]);
	char uuid[64];

	search->layers->has_array = true;
	lvwc_modules_add(&search->layers->modules, has_parity ? "raid456" : level.text);
	lvwc_boot_need_file(search->layers, "bin/mdadm",
			    search->generator->is_dracut
				    ? "install mdadm, and put mdraid in add_dracutmodules"
				    : "install mdadm");
	if (!find_array_uuid(array, uuid, sizeof(uuid)))
		return lvwc_fail(search->ctx, -EOPNOTSUPP,
				 "the array %s has no UUID to be assembled by; make it with "
				 "mdadm --create",
				 search->node);
	if (search->generator->is_dracut)
		return check_command_line(search, "rd.md.uuid=", uuid);
	/* If the file lists no array, the image gets those that are running. */
	if (!lvwc_boot_setting(MDADM_CONF, "UUID=").value[0] ||
	    lvwc_boot_each_setting(MDADM_CONF, "UUID=", is_uuid, uuid))
		return 0;
	return lvwc_fail(
		search->ctx, -EOPNOTSUPP,
		"the initramfs would not know the array %s; run \"mdadm --detail --brief %s "
		">>" MDADM_CONF "\"",
		search->node, search->node);
}

/* crypttab has the four fields of a mount table: the name, the device, the key and the options. */
static bool is_unlocked_early(const char *name, bool *has_key_file)
{
	lvwc_foreach_mount(at, "/etc/crypttab") {
		if (!mnt_fs_streq_srcpath(at.line, name) ||
		    !mnt_fs_match_options(at.line, "initramfs"))
			continue;
		*has_key_file = mnt_fs_get_fstype(at.line)[0] == '/' &&
				!mnt_fs_match_options(at.line, "keyscript");
		return true;
	}
	return false;
}

static int add_encryption(struct search *search, dev_t device)
{
	const struct lvwc_attribute name = lvwc_sysfs_string(device, "dm/name");
	struct lvwc_attribute uuid = lvwc_sysfs_string(device, "dm/uuid");
	char *digits = uuid.text + strlen("CRYPT-LUKS2-");
	bool has_key_file = false;

	search->layers->has_encryption = true;
	lvwc_modules_add(&search->layers->modules, "dm-crypt");
	if (search->generator->is_dracut) {
		if (!lvwc_starts_with(uuid.text, "CRYPT-LUKS"))
			return lvwc_fail(search->ctx, -EOPNOTSUPP,
					 "dracut would not unlock %s; use LUKS for it",
					 search->node);
		lvwc_boot_need_file(search->layers, "cryptsetup",
				    "install cryptsetup, and put crypt in add_dracutmodules");
		return check_command_line(search, "rd.luks.uuid=",
					  lvwc_path("%.8s-%.4s-%.4s-%.4s-%.12s", digits, digits + 8,
						    digits + 12, digits + 16, digits + 20)
						  .text);
	}
	/* Its generator takes a device unasked only once the root lies on it, which is too late. */
	if (!is_unlocked_early(name.text, &has_key_file))
		return lvwc_fail(
			search->ctx, -EOPNOTSUPP,
			"the initramfs would not unlock %s; give %s a line with the option "
			"initramfs in /etc/crypttab",
			search->node, name.text);
	lvwc_boot_need_file(search->layers, "cryptroot/crypttab", "install cryptsetup-initramfs");
	if (has_key_file)
		lvwc_boot_need_file(search->layers,
				    lvwc_path("cryptroot/keyfiles/%s.key", name.text).text,
				    "set KEYFILE_PATTERN in /etc/cryptsetup-initramfs/conf-hook");
	return 0;
}

static int add_layer(struct search *search, dev_t device)
{
	const struct lvwc_path place = lvwc_sysfs_target(device);
	const bool is_made = strstr(place.text, "/virtual/block/") != NULL;
	const bool is_remote =
		strstr(place.text, "/session") || strstr(place.text, "/nvme-fabrics/");

	if (!(is_made || is_remote) || lvwc_stack_disk_of(device) || lvwc_boot_rests_on(device))
		return 0;
	lvwc_format(search->node, sizeof(search->node), "%s", lvwc_stack_name(device).text);
	if (lvwc_sysfs_string(device, "md/level").text[0])
		return add_array(search, device);
	if (lvwc_device_encrypts(device))
		return add_encryption(search, device);
	/* This is the layer of checksums in an authenticated LUKS device, which opens with it. */
	if (lvwc_starts_with(lvwc_sysfs_string(device, "dm/uuid").text, "CRYPT-SUBDEV-")) {
		lvwc_modules_add(&search->layers->modules, "dm-integrity");
		return 0;
	}
	return lvwc_fail(search->ctx, -EOPNOTSUPP,
			 "nothing shows that the initramfs sets up %s; put the cache on a local "
			 "disk, an md array or LUKS",
			 search->node);
}

int lvwc_boot_layers_add(struct lvwc_ctx *ctx, const struct lvwc_generator *generator, dev_t pv,
			 struct lvwc_boot_layers *layers)
{
	struct search search = { .ctx = ctx, .generator = generator, .layers = layers };

	lvwc_foreach_device(at, LVWC_STACK_OF, pv)
		LVWC_TRY(add_layer(&search, at.device));
	return 0;
}
