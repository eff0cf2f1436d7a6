# SPDX-License-Identifier: LGPL-2.1-or-later
# Each member of a multiplexed redo log, with a cache on each socket.
#
# A commit waits for the slowest member, so each cache writes back sooner and in shorter rounds.
# The values are those that the paper behind redo-log used for two members.
allocation {
	cache_settings {
		writecache {
			high_watermark = 6
			low_watermark = 3
		}
	}
}
