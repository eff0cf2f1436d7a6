/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/boot/modules.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "system/device/stack.h"
#include "system/device/sysfs.h"

/* Returns what follows the module's name in `text`, or NULL if `text` does not start with it. */
static const char *after_name(const char *text, const char *name)
{
	for (; *name; name++, text++)
		if ((*text == '-' ? '_' : *text) != (*name == '-' ? '_' : *name))
			return NULL;
	return text;
}

void lvwc_modules_add(struct lvwc_modules *modules, const char *name)
{
	for (size_t i = 0; i < modules->count; i++) {
		const char *rest = after_name(modules->names[i], name);

		if (rest && !*rest)
			return;
	}
	if (modules->count < LVWC_MODULES_MAX)
		lvwc_format(modules->names[modules->count++], LVWC_MODULE_NAME_SIZE, "%s", name);
}

/* Built-in code may have a folder in /sys/module too, but no state. */
static bool was_loaded(const char *name)
{
	return access(lvwc_path("/sys/module/%s/initstate", name).text, F_OK) == 0;
}

static bool is_built_in(const char *name)
{
	return !was_loaded(name) && access(lvwc_path("/sys/module/%s", name).text, F_OK) == 0;
}

static bool add_linked(struct lvwc_modules *modules, const char *folder, const char *link)
{
	char target[PATH_MAX];

	if (!realpath(lvwc_path("%s/%s", folder, link).text, target))
		return false;
	if (was_loaded(basename(target)))
		lvwc_modules_add(modules, basename(target));
	return true;
}

static void add_drivers_above(dev_t device, struct lvwc_modules *modules)
{
	char folder[PATH_MAX];

	if (!realpath(lvwc_sysfs_folder(device).text, folder))
		return;
	/* With native multipath, a namespace is not filed under its controller. */
	if (strstr(folder, "/nvme-subsystem/") && was_loaded("nvme"))
		lvwc_modules_add(modules, "nvme");
	/* Some drivers, such as ACPI's nfit, have no link to their module, but have its name. */
	for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0')
		if (!add_linked(modules, folder, "driver/module"))
			add_linked(modules, folder, "driver");
}

struct lvwc_modules lvwc_modules_needed(const dev_t *pvs, size_t count)
{
	struct lvwc_modules modules = { 0 };

	if (!is_built_in("dm_writecache"))
		lvwc_modules_add(&modules, "dm-writecache");
	for (size_t i = 0; i < count; i++)
		lvwc_foreach_device(at, LVWC_STACK_OF, pvs[i])
			add_drivers_above(at.device, &modules);
	return modules;
}

void lvwc_modules_add_mirror(struct lvwc_modules *modules)
{
	char arrays[4096] = "";

	if (!is_built_in("dm_raid"))
		lvwc_modules_add(modules, "dm-raid");
	/* Built in, raid1 has no folder in /sys/module, but md lists it. */
	(void)lvwc_read_text("/proc/mdstat", arrays, sizeof(arrays));
	if (was_loaded("raid1") || !strstr(arrays, "[raid1]"))
		lvwc_modules_add(modules, "raid1");
}

static bool is_listed(const char *name, const char *listing)
{
	for (const char *slash = strchr(listing, '/'); slash; slash = strchr(slash + 1, '/')) {
		const char *rest = after_name(slash + 1, name);

		/* A further suffix is the compression's. */
		if (rest && lvwc_starts_with(rest, ".ko") && (!rest[3] || strchr(".\n", rest[3])))
			return true;
	}
	return false;
}

struct lvwc_modules lvwc_modules_missing(const struct lvwc_modules *modules, const char *listing)
{
	struct lvwc_modules missing = { 0 };

	for (size_t i = 0; i < modules->count; i++)
		if (!is_listed(modules->names[i], listing))
			lvwc_modules_add(&missing, modules->names[i]);
	return missing;
}

struct lvwc_words lvwc_modules_format(const struct lvwc_modules *modules)
{
	struct lvwc_words list = { "" };

	for (size_t i = 0; i < modules->count; i++)
		lvwc_append(list.text, sizeof(list.text), "%s%s", i ? " " : "", modules->names[i]);
	return list;
}
