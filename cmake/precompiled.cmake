# Precompiled headers, which spare each unit the parsing of the libraries that nearly all of them use.
# Like unity builds they hide a missing include, so the same option turns them off.
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)

# A target that holds the common headers and any others given. GCC needs one for -O0 and another for -O1 and up.
function(add_precompiled_headers name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF EXCLUDE_FROM_ALL ON)
  target_link_libraries(${name} PRIVATE fmt::fmt nlohmann_json::nlohmann_json spdlog::spdlog)
  target_precompile_headers(${name} PRIVATE <algorithm> <condition_variable> <deque> <filesystem> <fstream> <functional>
                            <future> <list> <map> <optional> <random> <ranges> <set> <span> <thread> <unordered_set>
                            <variant> <fmt/format.h> <nlohmann/json.hpp> <spdlog/spdlog.h> ${ARGN})
endfunction()

function(use_precompiled_headers name)
  if(FORETYPE_UNITY)
    foreach(target ${ARGN})
      target_precompile_headers(${target} REUSE_FROM ${name})
    endforeach()
  endif()
endfunction()
