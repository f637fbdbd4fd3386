# shellcheck shell=bash
# Completion for camlane. Commands, flags and stages are read from the program.
_camlane() {
  local program=${COMP_WORDS[0]} current=${COMP_WORDS[COMP_CWORD]} words=""
  local -a command=("${COMP_WORDS[1]}")
  [[ ${command[0]} == calibrate ]] && command+=(lens)
  case $COMP_CWORD:${command[0]}:${COMP_WORDS[COMP_CWORD - 1]}:$current in
    1:*) words=$("$program" --help | sed -n '/^Subcommands/I,$s/^  \([a-z]\+\).*/\1/p') ;;
    2:calibrate:*) words=lens ;;
    *:--backend:*) words="auto cuda cpu" ;;
    *:--log-level:*) words="trace debug info warn error off" ;;
    *:--model:*) words="fisheye pinhole" ;;
    *:*:*:-*) words=$("$program" "${command[@]}" --help 2>/dev/null | grep -o -e '--[a-z][a-z-]*' | sort -u) ;;
    *:bench:*) words="rgba yuv bilateral denoise gray flip rotate adjust crop resize erode dilate add guides stats detect surround link" ;;
    *:stages:*) words=$("$program" stages | sed -n 's/^\([a-z]\+\):.*/\1/p') ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _camlane camlane
