# shellcheck shell=bash
# Bash completion for every program whose --help comes from options.c.

_cephtrace_complete() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} command=("$1") help i

	COMPREPLY=()
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} != -- ]] || return 0
	done
	if [[ ${1##*/} == cephtrace && $COMP_CWORD -gt 1 ]]; then
		command+=("${COMP_WORDS[1]}")
	fi
	help=$("${command[@]}" --help 2>/dev/null) || return 0
	if [[ ${1##*/} == cephtrace && $COMP_CWORD -eq 1 ]]; then
		help="--help --version $(sed -n '/^Examples/q; s/^  \([a-z]*\) .*/\1/p' <<<"$help")"
	elif [[ $word == -* ]]; then
		help=$(sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p' <<<"$help")
	elif [[ $before == --source ]]; then
		help=$(sed -n 's/^  ....--source .*any of //p' <<<"$help" | tr , ' ')
	elif [[ $before == --format || $before == --mode ]]; then
		# Such an option's line names its values.
		help=$(grep -m 1 -e "^  ....$before " <<<"$help" |
			grep -owE 'text|csv|jsonl?|html|perfetto|fio|ctrace|osd|mds|all')
	else
		return 0
	fi
	mapfile -t COMPREPLY < <(compgen -W "$help" -- "$word")
}

complete -o default -F _cephtrace_complete \
	cephtrace cephtrace-symgen radostrace osdtrace kfstrace kerneltrace
