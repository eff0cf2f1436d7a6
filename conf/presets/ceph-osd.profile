# SPDX-License-Identifier: LGPL-2.1-or-later
# A Ceph OSD on a rotating disk: long rounds that leave room for reads.
#
# Half the cache stays free for bursts of small writes. The wide band between the watermarks makes
# writeback rounds rare, and the job limit keeps at most 16 MiB of them queued ahead of client and
# scrub reads. These values are reasoned, not measured on a cluster: check with "lvwc advise".
allocation {
	cache_settings {
		writecache {
			high_watermark = 50
			low_watermark = 25
			writeback_jobs = 4096
		}
	}
}
