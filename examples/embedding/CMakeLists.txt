cmake_minimum_required(VERSION 3.21)
project(embedding C CXX)
find_package(spirv-rewrite 0.2 REQUIRED)

add_executable(patch patch.c)
target_link_libraries(patch PRIVATE spirv-rewrite::spirv-rewrite)

add_executable(shift shift.cpp)
target_compile_features(shift PRIVATE cxx_std_17)
target_link_libraries(shift PRIVATE spirv-rewrite::spirv-rewrite)

spirv_rewrite_shaders(shaders
    RULES ../cmake/shift.rules builtin:opt
    SHADERS ../blur/blur.spvasm
    SET fast_math=true
    OUTPUT_DIRECTORY patched
)
