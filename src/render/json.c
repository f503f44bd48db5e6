/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/json.h"

#include "base/text/digits.h"
#include "base/text/escape.h"

/* Writes up to the value, and returns where that goes. */
static char *begin_value(struct json *json, const char *key)
{
	char *p = outbuf_reserve(json->out);

	if (json->needs_comma)
		*p++ = ',';
	json->needs_comma = true;
	if (key)
		p = put_text(put_text(put_text(p, "\""), key), "\":");
	return p;
}

void json_open(struct json *json, const char *key, char bracket)
{
	char *p = begin_value(json, key);

	*p++ = bracket;
	outbuf_commit(json->out, p);
	json->needs_comma = false;
	json->depth++;
}

void json_close(struct json *json, char bracket)
{
	outbuf_write(json->out, &bracket, 1);
	json->needs_comma = --json->depth;
	if (!json->depth)
		outbuf_puts(json->out, "\n");
}

void json_string(struct json *json, const char *key, const char *value)
{
	outbuf_commit(json->out, put_text(begin_value(json, key), "\""));
	escape_write(json->out, value, ESCAPE_JSON);
	outbuf_puts(json->out, "\"");
}

void json_string_or_null(struct json *json, const char *key, const char *value)
{
	if (value && *value)
		json_string(json, key, value);
	else
		json_null(json, key);
}

void json_u64(struct json *json, const char *key, uint64_t value)
{
	outbuf_commit(json->out, put_u64(begin_value(json, key), value));
}

void json_i64(struct json *json, const char *key, int64_t value)
{
	char *p = put_text(begin_value(json, key), value < 0 ? "-" : "");

	outbuf_commit(json->out, put_u64(p, value < 0 ? -(uint64_t)value : (uint64_t)value));
}

void json_bool(struct json *json, const char *key, bool value)
{
	outbuf_commit(json->out, put_text(begin_value(json, key), value ? "true" : "false"));
}

void json_null(struct json *json, const char *key)
{
	outbuf_commit(json->out, put_text(begin_value(json, key), "null"));
}

void json_real(struct json *json, const char *key, double value, int decimals)
{
	outbuf_commit(json->out, begin_value(json, key));
	outbuf_printf(json->out, "%.*f", decimals, value);
}

void json_seconds(struct json *json, const char *key, int64_t time_us)
{
	outbuf_commit(json->out, put_seconds(begin_value(json, key), time_us));
}

void json_ns_as_us(struct json *json, const char *key, uint64_t time_ns)
{
	json_u64(json, key, div_round(time_ns, NS_PER_US));
}

void json_ns_as_seconds(struct json *json, const char *key, uint64_t time_ns)
{
	json_seconds(json, key, (int64_t)div_round(time_ns, NS_PER_US));
}

void json_audit(struct json *json, const struct io_audit *audit)
{
	json_open(json, "audit", '{');
	json_u64(json, "requests", audit->requests);
	json_u64(json, "lost_events", audit->lost_events);
	json_u64(json, "unmatched", audit->unmatched);
	json_u64(json, "in_flight", audit->in_flight);
	json_u64(json, "requeues", audit->requeues);
	json_u64(json, "errors", audit->errors);
	json_u64(json, "dropped", audit->dropped);
	json_u64(json, "doubtful", audit->doubtful);
	json_bool(json, "loss_uncounted", audit->loss_uncounted);
	json_close(json, '}');
}
