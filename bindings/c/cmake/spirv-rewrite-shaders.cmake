# spirv_rewrite_shaders(TARGET RULES rules... SHADERS modules... [OUTPUT_DIRECTORY folder] [OUTPUTS variable]
#                       [SET name=value...] [TARGET_ENV environment] [FLAGS flags...] [NOT_STRICT])
#
# Adds a target that rewrites each shader, and does so again when it, a rule file or a file that one uses has changed.

cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

function(spirv_rewrite_shaders target)
    cmake_parse_arguments(PARSE_ARGV 1 given
        "NOT_STRICT" "OUTPUT_DIRECTORY;OUTPUTS;TARGET_ENV" "RULES;SHADERS;SET;FLAGS")
    if(DEFINED given_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "spirv_rewrite_shaders doesn't know these arguments: ${given_UNPARSED_ARGUMENTS}")
    elseif(NOT DEFINED given_RULES OR NOT DEFINED given_SHADERS)
        message(FATAL_ERROR "spirv_rewrite_shaders needs RULES and SHADERS")
    endif()
    if(NOT DEFINED given_OUTPUT_DIRECTORY)
        set(given_OUTPUT_DIRECTORY "${target}.shaders")
    endif()
    cmake_path(ABSOLUTE_PATH given_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)

    set(flags --quiet ${given_FLAGS})
    if(NOT given_NOT_STRICT)
        list(APPEND flags --strict)
    endif()
    if(DEFINED given_TARGET_ENV)
        list(APPEND flags --target-env "${given_TARGET_ENV}")
    endif()
    foreach(setting IN LISTS given_SET)
        list(APPEND flags --set "${setting}")
    endforeach()

    # Rule files may be the outputs of other commands.
    set(all_rules "")
    set(rule_files "")
    foreach(rules IN LISTS given_RULES)
        if(NOT rules MATCHES "^builtin:")
            cmake_path(ABSOLUTE_PATH rules NORMALIZE)
            list(APPEND rule_files "${rules}")
        endif()
        list(APPEND all_rules --rules "${rules}")
    endforeach()
    # The first takes no flag.
    list(POP_FRONT all_rules)

    set(outputs "")
    foreach(shader IN LISTS given_SHADERS)
        cmake_path(ABSOLUTE_PATH shader NORMALIZE)
        cmake_path(GET shader FILENAME name)
        string(REGEX REPLACE "\\.(spv|spirv|spvasm)$" "" name "${name}")
        cmake_path(APPEND given_OUTPUT_DIRECTORY "${name}.spv" OUTPUT_VARIABLE output)
        if(output IN_LIST outputs OR output STREQUAL shader)
            message(FATAL_ERROR "spirv_rewrite_shaders would overwrite ${output} with the result of ${shader}")
        endif()
        list(APPEND outputs "${output}")
        add_custom_command(
            OUTPUT "${output}"
            COMMAND "${CMAKE_COMMAND}" -E make_directory "${given_OUTPUT_DIRECTORY}"
            COMMAND spirv-rewrite::rewrite apply ${all_rules} "${shader}" -o "${output}"
                --depfile "${output}.d" ${flags}
            DEPENDS "${shader}" ${rule_files} spirv-rewrite::rewrite
            DEPFILE "${output}.d"
            COMMENT "Rewriting ${name}.spv"
            VERBATIM
        )
    endforeach()
    add_custom_target("${target}" ALL DEPENDS ${outputs})
    if(DEFINED given_OUTPUTS)
        set("${given_OUTPUTS}" "${outputs}" PARENT_SCOPE)
    endif()
endfunction()

cmake_policy(POP)
