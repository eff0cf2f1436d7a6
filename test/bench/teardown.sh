# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=sh
# teardown VG SCRATCH DEVICE...: removes what an experiment built, and nothing else.
vg=$1 scratch=$2
shift 2

mappings() {
	for device in /sys/block/dm-*; do
		[ -e "$device" ] || continue
		read -r name <"$device/dm/name"
		case $name in "$vg"-* | "$vg"[0-9]*-*) echo "$device" ;; esac
	done
}

for folder in "$scratch"/mnt/*; do
	! mountpoint -q "$folder" || umount "$folder"
done

tries=0
while [ -n "$(mappings)" ]; do
	if [ $((tries += 1)) -gt 100 ]; then
		echo "the devices of $vg are still in use" >&2
		exit 1
	fi
	dmsetup remove --select "name=~^${vg}[0-9]*- && open=0" >/dev/null 2>&1 || sleep 0.3
done

for device; do
	# The copy of a partition table is at the device's end.
	if [ -n "$(partx --show "$device" 2>/dev/null)" ]; then
		udevadm settle
		partx --delete "$device"
		wipefs --all --force --quiet "$device"
	fi
	dd if=/dev/zero of="$device" bs=4M count=4 oflag=direct conv=fsync,nocreat status=none
done
rm -rf "$scratch/lvm/archive" "$scratch/lvm/backup"
