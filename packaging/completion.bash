# Bash completion for poisson3d. The options come from the program's own --help.

_poisson3d() {
  local word=${COMP_WORDS[COMP_CWORD]} choices=
  case ${COMP_WORDS[COMP_CWORD - 1]} in
    --backend) choices="auto cpu cuda" ;;
    --axis) choices="x y z all" ;;
    --aspect) choices="equal auto" ;;
    --format) choices="tsv csv" ;;
    --table) choices="conductors probes capacitance history" ;;
    --quantity) choices="potential field field_x field_y field_z permittivity density conductor" ;;
  esac
  if ((COMP_CWORD == 1)); then
    choices="run check converge inspect plot effective --help --version"
  elif [[ -z $choices && $word == -* ]]; then
    choices=$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- '--[a-z-]+' | sort -u)
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _poisson3d poisson3d
