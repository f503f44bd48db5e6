/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/cgroup.h"

#include <stdio.h>
#include <string.h>

#include "base/macros.h"

#define HEX_DIGITS "0123456789abcdef"
#define CONTAINER_ID_DIGITS 64
#define SHORT_CONTAINER_ID_DIGITS 12
#define SHORT_POD_UID_DIGITS 8

bool cgroup_is_within(const char *path, const char *ancestor)
{
	size_t length = strcmp(ancestor, "/") ? strlen(ancestor) : 0;

	return path && !strncmp(path, ancestor, length) && (!path[length] || path[length] == '/');
}

static const char *find_container_id(const char *path)
{
	while (*path) {
		size_t digits = strspn(path, HEX_DIGITS);

		if (digits == CONTAINER_ID_DIGITS)
			return path;
		path += digits ? digits : 1;
	}
	return NULL;
}

/* Kubernetes writes ".../podUID" or ".../kubepods-burstable-podUID.slice". */
static const char *find_pod_uid(const char *path)
{
	for (const char *p = strstr(path, "kubepods"); p && (p = strstr(p, "pod")); p++) {
		if (strspn(p + strlen("pod"), HEX_DIGITS) >= SHORT_POD_UID_DIGITS)
			return p + strlen("pod");
	}
	return NULL;
}

static const char *container_runtime(const char *path)
{
	if (strstr(path, "docker"))
		return "docker";
	return strstr(path, "libpod") ? "podman" : "container";
}

/* The innermost service or scope. A service may have cgroups of its own below it. */
static const char *find_unit(const char *path, size_t *unit_length)
{
	static const char *const suffixes[] = { ".service", ".scope" };
	const char *unit = NULL;

	for (size_t length; *path; path += length) {
		path += strspn(path, "/");
		length = strcspn(path, "/");
		for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
			size_t suffix = strlen(suffixes[i]);

			if (length > suffix &&
			    !memcmp(path + length - suffix, suffixes[i], suffix)) {
				unit = path;
				*unit_length = length;
			}
		}
	}
	return unit;
}

const char *cgroup_known_name(const char *path, char name[CGROUP_NAME_SIZE])
{
	const char *container, *pod, *unit;
	size_t unit_length = 0;

	if (!path || !strcmp(path, "/"))
		path = "";
	container = find_container_id(path);
	pod = find_pod_uid(path);
	unit = find_unit(path, &unit_length);
	if (pod)
		snprintf(name, CGROUP_NAME_SIZE, "pod %.*s%s%.*s", SHORT_POD_UID_DIGITS, pod,
			 container ? "/" : "", SHORT_CONTAINER_ID_DIGITS,
			 container ? container : "");
	else if (container)
		snprintf(name, CGROUP_NAME_SIZE, "%s %.*s", container_runtime(path),
			 SHORT_CONTAINER_ID_DIGITS, container);
	else if (unit)
		snprintf(name, CGROUP_NAME_SIZE, "%.*s", (int)unit_length, unit);
	else
		snprintf(name, CGROUP_NAME_SIZE, "%s", path);
	return name;
}
