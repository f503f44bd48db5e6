/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A test on a table's rows, from --subplot-conditions; see blksnoop-iosnoop-cli(8). */
#ifndef BLKSNOOP_CMD_IOSNOOP_CLI_CONDITION_H
#define BLKSNOOP_CMD_IOSNOOP_CLI_CONDITION_H

#include "cmd/iosnoop_cli/table.h"

enum node_kind {
	NODE_FALSE,
	NODE_NOT,
	NODE_AND,
	NODE_OR,
	NODE_COMPARE,
	NODE_CONTAINS,
	NODE_STARTS_WITH,
	NODE_ENDS_WITH,
	NODE_REGEX,
};

/* The outcomes of a comparison that make it true, as a bit set. */
enum {
	ORDER_LESS = 1,
	ORDER_EQUAL = 2,
	ORDER_GREATER = 4,
};

struct operand {
	enum column column; /* COLUMN_COUNT for a constant */
	bool is_text;
	double number;
	const char *text;
};

struct matcher;

struct node {
	enum node_kind kind;
	uint32_t left, right; /* earlier nodes */
	struct operand a, b;
	uint32_t orders;
	bool ignore_case;
	struct matcher *matcher;
};

/* A zeroed struct is empty. */
struct condition {
	struct node *nodes;
	bool *results;
	uint32_t count;
	uint32_t root;
	char *strings;
};

/* On failure too, condition_free() must follow. */
int condition_parse(struct condition *condition, const char *text, struct error *err);
bool condition_holds(struct condition *condition, const struct table_row *row);
void condition_free(struct condition *condition);

/* For the parser. Returns NULL, with the reason, if the pattern is bad. */
struct matcher *matcher_create(const char *pattern, bool anchored, bool ignore_case, char *reason,
			       size_t size);

#endif
