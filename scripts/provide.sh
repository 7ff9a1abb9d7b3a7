# shellcheck shell=bash
# Sourced by the other scripts. Installs programs from conda-forge, once, and puts them on this shell's path. With no
# conda-like installer, those that the system has are used.

oracles="${REWRITE_ORACLES:-${XDG_CACHE_HOME:-$HOME/.cache}/spirv-rewrite/oracles}"
installer="$(command -v micromamba || command -v mamba || command -v conda || true)"

# provide FOLDER PROGRAM PACKAGE...: PROGRAM shows that the system has its own.
provide() {
    local folder="$oracles/$1" program="$2"
    shift 2
    if [[ ! -e "$folder/.complete" && -n "$installer" ]]; then
        echo "installing $* in $folder" >&2
        rm -rf "$folder"
        "$installer" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >&2
        touch "$folder/.complete"
    fi
    if [[ -e "$folder/.complete" ]]; then
        PATH="$PATH:$folder/bin"
        [[ -z "$program" ]] || PATH="$folder/bin:$PATH"
    elif [[ -n "$program" ]] && ! command -v "$program" >/dev/null; then
        echo "$program is missing. Install $*, or install micromamba and this script will fetch them." >&2
        exit 2
    fi
}

# provide_from_system PROGRAM PACKAGE: for what conda-forge lacks.
provide_from_system() {
    if ! command -v "$1" >/dev/null; then
        echo "installing $2 from the system's packages" >&2
        local as_root=()
        [[ $EUID == 0 ]] || as_root=(sudo)
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2" >&2
    fi
}
