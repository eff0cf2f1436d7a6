# SPDX-License-Identifier: LGPL-2.1-or-later
# A database's redo log or WAL (PostgreSQL, MySQL, Oracle): write back early.
#
# A log is written in order and seldom overwritten, so holding its blocks longer saves nothing.
# Low watermarks keep nine tenths of the cache free, and still merge commits into large writes.
# The values are those of Tadakamadla et al., "Accelerating Database Workloads with
# DM-WriteCache and Persistent Memory", ICPE 2019.
allocation {
	cache_settings {
		writecache {
			high_watermark = 10
			low_watermark = 5
		}
	}
}
