/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parses any bytes as a condition, and evaluates what parses. */
#include <stdlib.h>
#include <string.h>

#include "cmd/iosnoop_cli/condition.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct io_request request = { .issuer = &(struct io_task){ .comm = "jbd2/sda1-8" },
				      .type.text = "WS" };
	struct table_row row = { .request = &request, .dev = "8,0" };
	char *text = strndup((const char *)data, size);
	struct condition condition;
	struct error err = { 0 };

	if (!text)
		return 0;
	if (!condition_parse(&condition, text, &err))
		condition_holds(&condition, &row);
	else if (!strstr(err.text, "at column"))
		abort();
	condition_free(&condition);
	free(text);
	return 0;
}
