# shellcheck shell=bash
# Sourced by the other scripts. Installs the programs that judge our output from conda-forge, once, and puts them
# in this shell's environment. With no conda-like installer, those that the system has are used.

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

provide tools spirv-val 'spirv-tools>=2026.4' glslang
provide z3 z3 z3-solver
provide parallel parallel parallel
provide cmake cmake cmake make
provide ninja ninja ninja
provide headers "" spirv-headers=1.4.350
provide vulkan "" mesa-lavapipe libvulkan-loader

if [[ -e "$oracles/headers/.complete" ]]; then
    export SPIRV_HEADERS="$oracles/headers/include"
fi
if [[ -e "$oracles/vulkan/.complete" ]]; then
    # Only the loader goes on the library path: the folder's other libraries would displace the system's.
    mkdir -p "$oracles/vulkan/loader"
    ln -sf ../lib/libvulkan.so.1 "$oracles/vulkan/loader/"
    export LD_LIBRARY_PATH="$oracles/vulkan/loader${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
    VK_DRIVER_FILES="$(echo "$oracles"/vulkan/share/vulkan/icd.d/lvp_icd*.json)"
    export VK_DRIVER_FILES
fi
