/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/boot/resume.h"

#include <string.h>
#include <unistd.h>

#include "probe/boot/settings.h"
#include "system/device/backing.h"
#include "system/device/mounts.h"
#include "system/device/sysfs.h"

#define INITRAMFS_TOOLS_FILES "/etc/initramfs-tools/{initramfs.conf,conf.d/*}"
#define GUARD_FILES "{,/usr,/usr/local}/lib/systemd/system/systemd-hibernate.service.d/lvwc.conf"

/* The command line of this boot, and the places that the next one's comes from. */
static const char *const command_lines[] = {
	"/proc/cmdline",
	"/etc/kernel/cmdline",
	"/etc/default/{grub,grub.d/*.cfg}",
	"/etc/{dracut.conf,dracut.conf.d/*.conf,cmdline,cmdline.d/*.conf}",
};

struct search {
	bool (*visit)(const struct lvwc_resume_device *resume, void *data);
	void *data;
	bool has_device; /* One that was chosen is there. */
};

static bool offer(struct search *search, const char *value, const char *source, bool is_chosen)
{
	struct lvwc_resume_device resume = { .is_chosen = is_chosen };
	dev_t number;

	lvwc_boot_device_path(value, resume.path, sizeof(resume.path));
	/* A number says nothing of a device that is not there. */
	if (lvwc_parse_device(value, &number) &&
	    !lvwc_stack_node(number, resume.path, sizeof(resume.path)))
		return false;
	if (resume.path[0] != '/')
		return false;
	resume.number = lvwc_device_at(resume.path);
	search->has_device |= is_chosen && resume.number;
	lvwc_format(resume.name, sizeof(resume.name), "%s (%s %s)",
		    strchr(value, '=') ? value : resume.path, is_chosen ? "named in" : "a swap in",
		    source);
	return search->visit(&resume, search->data);
}

static bool offer_setting(const char *value, const char *file, void *search)
{
	return offer(search, value, file, true);
}

static bool offer_swaps(struct search *search, const char *table)
{
	lvwc_foreach_mount(at, table)
		if (mnt_fs_is_swaparea(at.line) && !mnt_fs_match_options(at.line, "+noauto") &&
		    offer(search, mnt_fs_get_source(at.line), table, false))
			return true;
	return false;
}

bool lvwc_each_resume_device(bool (*visit)(const struct lvwc_resume_device *resume, void *data),
			     void *data)
{
	const struct lvwc_boot_setting configured =
		lvwc_boot_setting(INITRAMFS_TOOLS_FILES, "RESUME=");
	struct search search = { visit, data, false };

	if (offer(&search, lvwc_attribute_in("/sys/power", "resume").text, "/sys/power/resume",
		  true))
		return true;
	for (size_t i = 0; i < LVWC_COUNT(command_lines); i++)
		if (lvwc_boot_each_setting(command_lines[i], "resume=", offer_setting, &search))
			return true;
	if (offer(&search, configured.value, configured.file, true))
		return true;
	/* Where nothing is chosen, systemd, initramfs-tools and the kernel each pick some swap. */
	if (search.has_device || strcmp(configured.value, "none") == 0)
		return false;
	return offer_swaps(&search, LVWC_SWAPS) || offer_swaps(&search, LVWC_FSTAB);
}

/* The LV of that VG which a path in /dev stands for, active or not. */
static const struct lvwc_lv *lv_at(const struct lvwc_vg *vg, const char *path)
{
	lvwc_vg_foreach_lv(lv, vg) {
		const char *mapped = dm_build_dm_name(vg->pool, vg->name, lv->name, NULL);

		if (strcmp(path, lvwc_path("/dev/%s/%s", vg->name, lv->name).text) == 0 ||
		    (mapped && (strcmp(path, lvwc_path("/dev/mapper/%s", mapped).text) == 0 ||
				lvwc_ends_with(path, lvwc_path("/dm-name-%s", mapped).text))) ||
		    lvwc_ends_with(path, lvwc_path("LVM-%s%s", vg->id, lv->id).text))
			return lv;
	}
	return NULL;
}

struct probe {
	const struct lvwc_lv *lv;
	dev_t device;
	struct lvwc_hibernation *out;
};

static bool has_guard(void)
{
	return access("/run/systemd/system", F_OK) == 0 && lvwc_has_match(GUARD_FILES);
}

static bool examine(const struct lvwc_resume_device *resume, void *data)
{
	struct probe *probe = data;
	struct lvwc_hibernation *out = probe->out;
	const struct lvwc_lv *named =
		probe->lv && !resume->number ? lv_at(probe->lv->vg, resume->path) : NULL;

	if (named ? lvwc_lv_contains(named, probe->lv)
		  : lvwc_is_backed_by(resume->number, probe->device))
		return lvwc_format(out->held, sizeof(out->held), "%s", resume->name);
	if (named || resume->number) {
		if (resume->is_chosen && !has_guard())
			lvwc_format(out->unguarded, sizeof(out->unguarded), "%s", resume->name);
	} else if (probe->lv &&
		   !lvwc_starts_with(resume->path,
				     lvwc_path("/dev/%s/", probe->lv->vg->name).text)) {
		/* Had it been an LV of this VG, the metadata would have shown it. */
		lvwc_format(out->absent, sizeof(out->absent), "%s", resume->name);
	}
	return false;
}

void lvwc_probe_hibernation(const struct lvwc_lv *lv, dev_t device, struct lvwc_hibernation *out)
{
	*out = (struct lvwc_hibernation){ 0 };
	/* The kernel leaves this state out after "nohibernate", and under lockdown. */
	if (strstr(lvwc_attribute_in("/sys/power", "state").text, "disk"))
		lvwc_each_resume_device(examine, &(struct probe){ lv, device, out });
}
