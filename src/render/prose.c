/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/prose.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text/escape.h"

void prose_add(struct prose *prose, const char *format, ...)
{
	size_t used = strlen(prose->text);
	va_list args;

	va_start(args, format);
	vsnprintf(prose->text + used, sizeof(prose->text) - used, format, args);
	va_end(args);
}

struct name name_words(const char *untrusted)
{
	struct name name;

	escape_into(name.text, sizeof(name.text), untrusted, ESCAPE_TEXT);
	return name;
}

const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

struct words errno_words(int32_t code)
{
	/* All that the block layer gives; see blk_errors[] in block/blk-core.c. */
	static const struct {
		int32_t code;
		struct words name;
	} names[] = {
		{ EIO, { "EIO" } },
		{ EOPNOTSUPP, { "EOPNOTSUPP" } },
		{ ETIMEDOUT, { "ETIMEDOUT" } },
		{ ENOSPC, { "ENOSPC" } },
		{ ENOLINK, { "ENOLINK" } },
		{ EREMOTEIO, { "EREMOTEIO" } },
		{ EBADE, { "EBADE" } },
		{ ENODATA, { "ENODATA" } },
		{ EILSEQ, { "EILSEQ" } },
		{ ENOMEM, { "ENOMEM" } },
		{ EBUSY, { "EBUSY" } },
		{ EAGAIN, { "EAGAIN" } },
		{ ENODEV, { "ENODEV" } },
		{ EREMCHG, { "EREMCHG" } },
		{ ETIME, { "ETIME" } },
		{ EINVAL, { "EINVAL" } },
		{ EOVERFLOW, { "EOVERFLOW" } },
		{ ETOOMANYREFS, { "ETOOMANYREFS" } },
	};
	struct words words;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (code == -names[i].code)
			return names[i].name;
	}
	snprintf(words.text, sizeof(words.text), "status %" PRId32, code);
	return words;
}
