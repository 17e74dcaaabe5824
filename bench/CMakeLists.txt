# One program for each .cpp file here.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE completion)
endforeach()
find_package(benchmark REQUIRED)
target_link_libraries(op_speed PRIVATE benchmark::benchmark)
