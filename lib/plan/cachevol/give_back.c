/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/give_back.h"

static void add_lvm_on(struct lvwc_round *round, enum lvwc_action action, const char *const *args,
		       const struct lvwc_device *device, struct lvwc_found_partition *partition)
{
	struct lvwc_step *step = lvwc_add_lvm(round, action, args);

	step->device = device;
	step->partition = partition;
}

void lvwc_add_vgreduce(struct lvwc_round *round, const char *vg, const struct lvwc_device *device,
		       struct lvwc_found_partition *partition)
{
	add_lvm_on(round, LVWC_DO_VGREDUCE, LVWC_ARGS("vgreduce", vg, device->path), device,
		   partition);
}

void lvwc_add_pvremove(struct lvwc_round *round, const struct lvwc_device *device,
		       struct lvwc_found_partition *partition)
{
	add_lvm_on(round, LVWC_DO_PVREMOVE, LVWC_ARGS("pvremove", "-y", device->path), device,
		   partition);
}

void lvwc_add_unlisting(struct lvwc_round *round, struct lvwc_found_partition *partition)
{
	if (partition->is_in_devices_file)
		add_lvm_on(round, LVWC_DO_DELDEV,
			   LVWC_ARGS("lvmdevices", "--deldev", partition->device.path, "--config",
				     "devices/use_devicesfile=1"),
			   &partition->device, partition);
}

void lvwc_add_deletion(struct lvwc_round *round, struct lvwc_found_partition *partition)
{
	lvwc_note_erasure(round, "the partition %s, which by then is unused", partition->path);
	lvwc_add_step(round, LVWC_DO_DELETE_PARTITION, "delete the partition %s", partition->path)
		->partition = partition;
}
