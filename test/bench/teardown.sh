# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=sh
# teardown VG SCRATCH DEVICE...: removes what an experiment built, and nothing else.
vg=$1 scratch=$2
shift 2

mappings() {
	for device in /sys/block/dm-*; do
		[ -e "$device" ] || continue
		read -r name <"$device/dm/name"
		case $name in "$vg"-*) echo "$device" ;; esac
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
	dmsetup remove --select "name=~^$vg- && open=0" >/dev/null 2>&1 || sleep 0.3
done

for device; do
	dd if=/dev/zero of="$device" bs=4M count=4 oflag=direct conv=fsync,nocreat status=none
done
rm -rf "$scratch/lvm/archive" "$scratch/lvm/backup"
