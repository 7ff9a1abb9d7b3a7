# shellcheck shell=bash
# Sourced by the other scripts, in the project's folder. Provides the programs that judge our output.

source scripts/provide.sh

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
