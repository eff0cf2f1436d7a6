# SPDX-License-Identifier: LGPL-2.1-or-later
# A Ceph OSD on a rotating disk: room for bursts, and fast writeback.
#
# Half the cache or more stays free for bursts of small writes. On a modelled disk, these watermarks
# sustain as much as any others. A job limit of 32 would shorten reads there, but halve sequential
# writes such as a backfill, so this one only caps the queue, at 16 MiB.
allocation {
	cache_settings {
		writecache {
			high_watermark = 50
			low_watermark = 25
			writeback_jobs = 4096
		}
	}
}
