# One static library for the calling folder, from every .cpp file below it, less those of the subfolder after EXCEPT.
# Includes are spelled from the project root.
function(add_folder_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" EXCEPT "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "^${arg_EXCEPT}/")
  endif()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  compile_by_folder(${name})
endfunction()

# Compiles the target's .cpp files of each folder as one unit. Most of a file's cost is its headers, so this more than
# halves a fresh build and clang-tidy's time. The price is that a private name must be unique within its folder.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${FORETYPE_UNITY} UNITY_BUILD_MODE GROUP)
  # GCC takes an included .cpp file for a header, and so warns of its private types.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
