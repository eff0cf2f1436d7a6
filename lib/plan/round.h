/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A planner is a function from a request, a snapshot and the operation's journal to the steps of
 * one round. It does no I/O. It gives 0 when its steps finish the operation, a negative errno to
 * refuse, or one of these two, which every caller passes up.
 */
#pragma once

#include "plan/journal.h"
#include "plan/request.h"
#include "plan/snapshot.h"

/* How a refusal ends that names a risk. */
#define LVWC_FORCE_ADVICE ". To accept that, add --force"

enum {
	LVWC_LOOK_AGAIN = 1, /* The rest can only be planned from a snapshot after these steps. */
	LVWC_WANTS_FACT,     /* Plan again, once the snapshot has the fact in `wanted`. */
};

struct lvwc_round;
typedef int (*lvwc_planner)(struct lvwc_round *round);
/* Runs after a planner, whose verdict is `planned`, and gives the verdict that counts. */
typedef int (*lvwc_safeguard)(struct lvwc_round *round, int planned);

enum lvwc_risk {
#define RISK(name, word) LVWC_RISK_##name,
#include "plan/risks.def"
};

struct lvwc_message {
	enum lvwc_log_level level;
	enum lvwc_message_kind {
		LVWC_MESSAGE_LOGGED,
		LVWC_MESSAGE_QUESTION,
		LVWC_MESSAGE_ERASURE,
		LVWC_MESSAGE_RISK,
	} kind;
	struct lvwc_message *next;
	char text[];
};

struct lvwc_outline {
	bool active;
	bool cached;
	struct lvwc_cachevol cachevol;
	struct lvwc_settings settings;
};

/* What the operation leads to. */
struct lvwc_outcome {
	char summary[LVWC_MESSAGE_SIZE];
	char summary_unchanged[LVWC_MESSAGE_SIZE];
	char table[LVWC_TABLE_LINE_SIZE + 64];
	char reattach_command[LVWC_MESSAGE_SIZE];
	uint64_t
		pause_ms; /* the longest that was estimated in this round; UINT64_MAX for unknown */
	struct lvwc_outline after;
};

#define LVWC_MAX_STEPS (8 * LVWC_MAX_PARTITIONS) /* A release may need eight for each. */

struct lvwc_round {
	struct lvwc_ctx *ctx; /* It has the configuration, and takes the reason for a refusal. */
	const struct lvwc_request *request;
	const struct lvwc_snapshot *snapshot;
	const struct lvwc_journal *journal;
	const char *volume;
	struct lvwc_outline before; /* the volume as the snapshot has it */

	struct lvwc_step *steps[LVWC_MAX_STEPS];
	size_t step_count;
	struct lvwc_message *messages;
	struct lvwc_message *risks; /* the reasons to refuse that --force would override */
	unsigned risk_kinds; /* a bit for each enum lvwc_risk, also where --force accepts it */
	unsigned question_kinds;
	bool is_refused_for_risks; /* and for nothing else */
	unsigned accepted_faults;  /* those of the kernel among them */
	unsigned guarded_faults;   /* They refuse nothing, but --force would accept them too. */
	struct lvwc_wanted_fact wanted;
	struct lvwc_outcome outcome;
	bool out_of_room;
	struct lvwc_step spare_step; /* It stands in for a step that there is no room for. */
};

/* Plans an empty round, whose contents live as long as the snapshot. `safeguard` may be NULL. */
int lvwc_round_plan(struct lvwc_round *round, lvwc_planner planner, lvwc_safeguard safeguard,
		    const struct lvwc_request *request, const struct lvwc_snapshot *snapshot,
		    const struct lvwc_journal *journal);

struct lvwc_step *lvwc_add_step(struct lvwc_round *round, enum lvwc_action action,
				const char *format, ...) LVWC_PRINTF(3, 4);
/* Running lvm lets go of the lock, so a planner that has one gives LVWC_LOOK_AGAIN next. */
struct lvwc_step *lvwc_add_lvm(struct lvwc_round *round, enum lvwc_action action,
			       const char *const *args);
/* Adds to the command line of such a step. `args` may be NULL. */
void lvwc_add_args(struct lvwc_round *round, struct lvwc_step *step, const char *const *args);
#define LVWC_ARGS(...) ((const char *const[]){ __VA_ARGS__, NULL })
/* Marks the steps from this index on as incidental. */
void lvwc_mark_incidental(struct lvwc_round *round, size_t first);

/* Each is said or asked once, however many rounds plan it, and before the first change. */
void lvwc_add_message(struct lvwc_round *round, enum lvwc_message_kind kind, unsigned detail,
		      const char *format, ...) LVWC_PRINTF(4, 5);
#define lvwc_say(round, level, ...) lvwc_add_message(round, LVWC_MESSAGE_LOGGED, level, __VA_ARGS__)
#define lvwc_ask(round, kinds, ...)                                                                \
	lvwc_add_message(round, LVWC_MESSAGE_QUESTION, kinds, __VA_ARGS__)

/*
 * Gives a reason to refuse that --force overrides, with the way out. The planner goes on, so that
 * the refusal lists them all. With --force it is a warning.
 */
#define lvwc_refuse_unless_forced(round, risk, ...)                                                \
	lvwc_add_message(round, LVWC_MESSAGE_RISK, risk, __VA_ARGS__)
/* Names something that is erased, for a dry run to lead with. */
#define lvwc_note_erasure(round, ...) lvwc_add_message(round, LVWC_MESSAGE_ERASURE, 0, __VA_ARGS__)

/* What the volume will be; or `unchanged` if that is not NULL and nothing has to be done. */
void lvwc_summarise(struct lvwc_round *round, const char *unchanged, const char *format, ...)
	LVWC_PRINTF(3, 4);
/* The verb of a summary: "is now", or in a test "would be". */
const char *lvwc_is_or_would_be(const struct lvwc_round *round);
void lvwc_expect_cached(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
			const struct lvwc_settings *settings);

/* These give 0 when the snapshot has the fact, and LVWC_WANTS_FACT when it has not. */
int lvwc_need(struct lvwc_round *round, enum lvwc_fact fact);
int lvwc_need_about(struct lvwc_round *round, enum lvwc_fact fact,
		    const struct lvwc_cachevol *cachevol, const struct lvwc_settings *settings);
/* After this, the device's open count leaves out udev, which looks in after every change. */
int lvwc_need_open_count(struct lvwc_round *round, const struct lvwc_dm_device *device);

bool lvwc_has_done(const struct lvwc_round *round, enum lvwc_action action);
bool lvwc_round_must_commit(const struct lvwc_round *round);
