find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS common/*.cpp)
add_library(gausskit_apps STATIC ${sources})
target_include_directories(gausskit_apps PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(gausskit_apps PUBLIC GAUSSKIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(gausskit_apps PUBLIC gausskit PRIVATE CLI11::CLI11)
target_precompile_headers(gausskit_apps PRIVATE <gausskit/base/error.hpp> <gausskit/base/simd.hpp> <gausskit/io/json.hpp>)

file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
foreach(program gp-fit gp-predict gp-sample tpgmm-train tpgmr-reproduce gpmp-plan)
  string(REPLACE - _ source ${program})
  add_executable(${program} ${source}.cpp)
  target_link_libraries(${program} PRIVATE gausskit_apps)
  target_precompile_headers(${program} REUSE_FROM gausskit_apps)
  set_target_properties(${program} PROPERTIES INSTALL_RPATH $ORIGIN/${to_libraries})
  add_custom_command(TARGET ${program} POST_BUILD BYPRODUCTS ${program}.1 ${program}.bash
                     COMMAND ${program} --print man > ${program}.1
                     COMMAND ${program} --print completion > ${program}.bash)
  install(TARGETS ${program})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${program}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${program}.bash RENAME ${program}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()
