# What `cmake --install` puts where, and the packages that CPack makes of the same files.
include(GNUInstallDirs)

add_executable(write_help main.cpp bash.cpp fish.cpp manual_page.cpp program.cpp zsh.cpp)
compile_by_folder(write_help)
string(TIMESTAMP date %Y-%m-%d UTC)
target_compile_definitions(write_help PRIVATE FORETYPE_VERSION="${PROJECT_VERSION}" FORETYPE_DATE="${date}")
target_compile_options(write_help PRIVATE -O0)
target_link_libraries(write_help PRIVATE cli)
set(help_files foretype.1 foretype.bash foretype.zsh foretype.fish)
add_custom_command(OUTPUT ${help_files} COMMAND write_help DEPENDS write_help)
add_custom_target(help_files ALL DEPENDS ${help_files})

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME foretype)
set(built ${CMAKE_CURRENT_BINARY_DIR})
set(data ${CMAKE_INSTALL_DATADIR})
# The program is linked again to be installed. For a file whose RUNPATH it must rewrite, CMake leaves an empty entry
# there, and build/foretype would then load libraries from whatever repository it is run in.
add_executable(installed_foretype $<TARGET_OBJECTS:foretype_main>)
target_link_libraries(installed_foretype PRIVATE cli)
set_target_properties(installed_foretype PROPERTIES OUTPUT_NAME foretype BUILD_WITH_INSTALL_RPATH ON
                                                    INSTALL_RPATH $ORIGIN/../lib/foretype)
install(TARGETS installed_foretype)
install(FILES ${built}/foretype.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${built}/foretype.bash DESTINATION ${data}/bash-completion/completions RENAME foretype)
install(FILES ${built}/foretype.fish DESTINATION ${data}/fish/vendor_completions.d)
# Debian's zsh reads the second folder under /usr, and every other the first.
foreach(folder site-functions vendor-completions)
  install(FILES ${built}/foretype.zsh DESTINATION ${data}/zsh/${folder} RENAME _foretype)
endforeach()

# Neovim finds help through a file of tags, which it could not write in a folder of the system.
set(plugin ${data}/nvim/site/pack/foretype/start/foretype)
set(plugin_manual ${PROJECT_SOURCE_DIR}/editors/nvim/doc/foretype.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${plugin_manual})
file(READ ${plugin_manual} text)
string(REGEX MATCHALL "\\*[^* \t\n|\"]+\\*" tags "${text}")
list(TRANSFORM tags REPLACE "\\*(.+)\\*" "\\1\tforetype.txt\t/*\\1*\n")
list(SORT tags)
file(WRITE ${built}/tags ${tags})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/editors/nvim/lua DESTINATION ${plugin})
install(FILES ${plugin_manual} ${built}/tags DESTINATION ${plugin}/doc)

foreach(page README.md CHANGELOG.md CONTRIBUTING.md LICENSE)
  install(FILES ${PROJECT_SOURCE_DIR}/${page} TYPE DOC)
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

# The notices of what is compiled into the program. Debian keeps those of its header-only libraries in known places.
file(GLOB notices ${PROJECT_SOURCE_DIR}/.deps/tree-sitter*/LICENSE* /usr/share/doc/libcli11-dev/copyright
     /usr/share/doc/nlohmann-json3-dev/copyright)
file(READ ${PROJECT_SOURCE_DIR}/kernels/grids.h licences LIMIT 2048)
string(REGEX REPLACE "#pragma once.*|// ?" "" licences "== ggml\n\n${licences}")
foreach(notice ${notices})
  file(READ ${notice} text)
  string(REGEX REPLACE ".*/([^/]+)/[^/]+" "\\1" library ${notice})
  string(APPEND licences "\n== ${library}\n\n${text}")
endforeach()
file(WRITE ${built}/program-licences.txt "${licences}")
install(FILES ${built}/program-licences.txt TYPE DOC)

# NVIDIA's library is large and has a licence of its own, so it is installed only by name: --component cublas.
if(cublas_found)
  file(GLOB cublas_files ${cublas_folder}/libcublas.so.* ${cublas_folder}/libcublasLt.so.*)
  install(FILES ${cublas_files} DESTINATION lib/foretype COMPONENT cublas EXCLUDE_FROM_ALL)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME foretype-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The foretype project" CACHE STRING "The maintainer that the .deb names")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Inline completion, refactors and answers about a repository,
from a language model that runs on this machine's CPU or NVIDIA GPU.")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
