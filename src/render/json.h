/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes compact JSON. A key of NULL is for an element of an array, or the top level. */
#ifndef BLKSNOOP_RENDER_JSON_H
#define BLKSNOOP_RENDER_JSON_H

#include "base/outbuf.h"
#include "model/request.h"

struct json {
	struct outbuf *out;
	bool needs_comma;
	uint32_t depth;
};

/* "bracket" is '{' or '['. Closing the outermost ends the line. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

void json_string(struct json *json, const char *key, const char *value);
/* null if the value is NULL or empty. */
void json_string_or_null(struct json *json, const char *key, const char *value);
void json_u64(struct json *json, const char *key, uint64_t value);
void json_i64(struct json *json, const char *key, int64_t value);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
void json_real(struct json *json, const char *key, double value, int decimals);
/* Seconds, exact to the microsecond. */
void json_seconds(struct json *json, const char *key, int64_t time_us);
/* A length of time, rounded to microseconds. */
void json_ns_as_us(struct json *json, const char *key, uint64_t time_ns);
void json_ns_as_seconds(struct json *json, const char *key, uint64_t time_ns);
void json_audit(struct json *json, const struct io_audit *audit);

#endif
