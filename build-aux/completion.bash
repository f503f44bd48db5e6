# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Bash completion for blksnoop and its other names. Commands and options come from its own help.

_blksnoop() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local help=("${COMP_WORDS[0]}") choices each

	if [[ ${COMP_WORDS[0]##*/} == blksnoop ]]; then
		((COMP_CWORD == 1)) || help+=("${COMP_WORDS[1]}")
	fi
	for each in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ $each == -- ]] && return
		[[ $each == csv || $each == plot ]] && help+=("$each")
	done

	case $previous in
	-d | --device | --disk) choices=$(command ls /sys/class/block 2>/dev/null) ;;
	--backend) choices="Agg TkAgg terminal" ;;
	--by) choices="process cgroup file device waiter" ;;
	--colormap) choices="Reds Blues Greens Greys viridis magma inferno plasma" ;;
	--dialect) choices="excel excel-tab unix" ;;
	--format) choices=blktrace ;;
	--separator) choices="comma tab" ;;
	--sort) choices="load iops read write p99" ;;
	--volume) choices=gp3 ;;
	-o | --target | --since | --until | --input | --data | --output | --fig-output | --html | --dir | --digest | --prometheus) return ;;
	*)
		if [[ ${help[*]} == *blksnoop ]]; then
			choices=$("${help[@]}" 2>/dev/null | sed -n 's/^  \([a-z-]*\) .*/\1/p')
		else
			choices=$("${help[@]}" --help 2>/dev/null | sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p')
			[[ ${help[*]} == *iosnoop-cli ]] && choices+=" csv plot"
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _blksnoop blksnoop iosnoop iolatency biosnoop ioburst iosnoop-cli
