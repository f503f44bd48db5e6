# SPDX-License-Identifier: GPL-2.0-or-later
AC_PREREQ([2.69])
AC_INIT([blksnoop], [0.3.0])
AC_CONFIG_SRCDIR([src/cmd/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing; install it and run autoreconf again])])
PKG_PROG_PKG_CONFIG
AC_SEARCH_LIBS([log], [m])
AC_SEARCH_LIBS([pthread_create], [pthread])

AC_ARG_ENABLE([static-binary],
	[AS_HELP_STRING([--enable-static-binary], [link statically, without the optional libraries])],
	[], [enable_static_binary=no])
AC_ARG_ENABLE([compat-links],
	[AS_HELP_STRING([--disable-compat-links], [do not install iosnoop and the other old names])],
	[], [enable_compat_links=yes])
AC_ARG_ENABLE([werror],
	[AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])],
	[], [enable_werror=no])
AM_CONDITIONAL([COMPAT_LINKS], [test "$enable_compat_links" = yes])

AS_IF([test "$enable_static_binary" = yes], [
	PKG_CONFIG="$PKG_CONFIG --static"
	AC_SUBST([STATIC_CFLAGS],
		["-DSTATIC_BINARY -ffunction-sections -fdata-sections -fno-asynchronous-unwind-tables"])
	AC_SUBST([STATIC_LDFLAGS], ["-static -Wl,--gc-sections"])
])

PKG_CHECK_MODULES([TRACE], [libtracefs >= 1.6 libtraceevent >= 1.7], [],
	[AC_MSG_ERROR([libtracefs 1.6 and libtraceevent 1.7 or later are needed; on Debian, install libtracefs-dev and libtraceevent-dev])])

# OPTIONAL_LIBRARY(name, PREFIX, pkg-config modules, what it is for)
built_with=
AC_DEFUN([OPTIONAL_LIBRARY], [
	AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $4])], [], [with_$1=check])
	AS_IF([test "$enable_static_binary" = yes], [
		AS_IF([test "$with_$1" = yes],
			[AC_MSG_ERROR([--with-$1 cannot go with --enable-static-binary])])
		with_$1=no
	])
	AS_IF([test "$with_$1" != no], [
		PKG_CHECK_MODULES([$2], [$3], [
			with_$1=yes
			built_with="$built_with $1"
			AC_DEFINE([HAVE_$2], [1], [Define for $4.])
		], [
			AS_IF([test "$with_$1" = yes],
				[AC_MSG_ERROR([--with-$1 was given, but pkg-config cannot find $3])])
		])
	])
])
OPTIONAL_LIBRARY([cairo], [CAIRO], [cairo cairo-pdf cairo-png], [PNG and PDF plots])
OPTIONAL_LIBRARY([ncurses], [NCURSES], [ncursesw], [the full screen of top])
OPTIONAL_LIBRARY([tracecmd], [TRACECMD], [libtracecmd >= 1.3], [reading trace.dat])
OPTIONAL_LIBRARY([zlib], [ZLIB], [zlib], [reading gzipped input])
: "${built_with:= no optional libraries}"
AC_DEFINE_UNQUOTED([BUILT_WITH], ["$built_with"], [The optional libraries, for --version.])

AS_IF([test "$with_tracecmd" = yes], [
	saved_LIBS=$LIBS
	LIBS="$TRACECMD_LIBS $LIBS"
	AC_CHECK_FUNCS([tracecmd_get_cpustats tracecmd_get_trace_clock])
	LIBS=$saved_LIBS
])

have_check=no
AS_IF([test "$cross_compiling" = no && test "$enable_static_binary" = no],
	[PKG_CHECK_MODULES([CHECK], [check >= 0.12], [have_check=yes], [:])])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

# The libraries' headers are not held to our warnings.
LIBRARY_CFLAGS=`echo " $TRACE_CFLAGS $CAIRO_CFLAGS $NCURSES_CFLAGS $TRACECMD_CFLAGS $ZLIB_CFLAGS" | sed 's/ -I/ -isystem /g'`
AC_SUBST([LIBRARY_CFLAGS])

WARNING_CFLAGS="-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wcast-qual"
WARNING_CFLAGS="$WARNING_CFLAGS -Wwrite-strings -Wstrict-prototypes -Wmissing-prototypes"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

# The path of a request crosses many small modules, so inlining between them pays. It slows each
# link, and so is left out of builds that are not fully optimised.
AC_ARG_ENABLE([lto],
	[AS_HELP_STRING([--disable-lto], [do not optimise at link time])],
	[], [AS_CASE([" $CFLAGS "], [*" -O"[[23]]" "*], [enable_lto=yes], [enable_lto=no])])
AS_IF([test "$enable_lto" = yes], [
	AC_MSG_CHECKING([whether link-time optimisation works through an archive])
	saved_CFLAGS=$CFLAGS saved_LIBS=$LIBS
	CFLAGS="-flto=auto $CFLAGS" LIBS="libconftest.a $LIBS"
	AC_COMPILE_IFELSE([AC_LANG_SOURCE([[int part(void) { return 0; }]])],
		[$AR cr libconftest.a conftest.$OBJEXT >&AS_MESSAGE_LOG_FD 2>&1])
	AC_LINK_IFELSE([AC_LANG_PROGRAM([[int part(void);]], [[return part();]])],
		[AC_SUBST([LTO_CFLAGS], [-flto=auto])], [enable_lto=no])
	rm -f libconftest.a
	CFLAGS=$saved_CFLAGS LIBS=$saved_LIBS
	AC_MSG_RESULT([$enable_lto])
])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([built with:$built_with])
