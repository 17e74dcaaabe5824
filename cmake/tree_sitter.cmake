# The target `tree_sitter`: the parser's runtime and every grammar that scripts/fetch-grammars names.
set(fetch_grammars ${PROJECT_SOURCE_DIR}/scripts/fetch-grammars)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${fetch_grammars})
execute_process(COMMAND ${fetch_grammars} RESULT_VARIABLE fetch_failed)
if(fetch_failed)
  message(FATAL_ERROR "tree-sitter's sources are missing from .deps/; fix what scripts/fetch-grammars said above")
endif()

set(runtime ${PROJECT_SOURCE_DIR}/.deps/tree-sitter/vendor/tree-sitter/lib)
add_library(tree_sitter STATIC ${runtime}/src/lib.c)
set_source_files_properties(${runtime}/src/lib.c PROPERTIES INCLUDE_DIRECTORIES ${runtime}/src)
target_include_directories(tree_sitter SYSTEM PUBLIC ${runtime}/include)
target_compile_definitions(tree_sitter PRIVATE NDEBUG)
target_compile_options(tree_sitter PRIVATE -w -fno-sanitize=all)
# Not our code, so clang-tidy, which reads compile_commands.json, does not see it.
set_target_properties(tree_sitter PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

set(packages ${PROJECT_SOURCE_DIR}/.deps/tree-sitter-*)
file(GLOB parsers ${packages}/src/parser.c ${packages}/*/src/parser.c)
list(FILTER parsers EXCLUDE REGEX "/php_only/|markdown-inline/")
foreach(parser ${parsers})
  cmake_path(GET parser PARENT_PATH folder)
  file(GLOB sources ${folder}/parser.c ${folder}/scanner.c)
  target_sources(tree_sitter PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES INCLUDE_DIRECTORIES ${folder})
  # Tables and one huge lexer function, on which the optimiser would spend minutes.
  set_source_files_properties(${folder}/parser.c PROPERTIES COMPILE_OPTIONS -O0)
endforeach()
