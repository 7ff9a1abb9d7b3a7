# Rewrites a shader at build time, and again whenever it or a rule file changes, even one that is only `use`d.
cmake_minimum_required(VERSION 3.20)
project(shaders NONE)
find_program(REWRITE rewrite REQUIRED)

function(rewrite_shader output rules input)
    add_custom_command(
        OUTPUT "${output}"
        COMMAND "${REWRITE}" apply "${rules}" "${input}" -o "${output}" --depfile "${output}.d"
        DEPENDS "${input}" "${REWRITE}"
        DEPFILE "${output}.d"
        VERBATIM
    )
endfunction()

set(output "${CMAKE_CURRENT_BINARY_DIR}/blur.spv")
rewrite_shader("${output}" "${CMAKE_CURRENT_SOURCE_DIR}/shift.rules" "${CMAKE_CURRENT_SOURCE_DIR}/../blur/blur.spvasm")
add_custom_target(shaders ALL DEPENDS "${output}")
