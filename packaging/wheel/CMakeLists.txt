# What `make wheel` adds to the Python package: the command, a font for its plots, and the licences
# that build.py has gathered in TWITE_WHEEL_LICENSES.
find_file(TWITE_WHEEL_FONT DejaVuSans.ttf PATHS /usr/share/fonts/truetype/dejavu)
pkg_check_modules(FONTCONFIG REQUIRED IMPORTED_TARGET GLOBAL fontconfig)
target_compile_definitions(tw_app_report_objects PRIVATE TW_OWN_FONT="DejaVuSans.ttf")
target_link_libraries(tw_app_report_objects PRIVATE PkgConfig::FONTCONFIG)
target_link_libraries(twite_command PRIVATE PkgConfig::FONTCONFIG)
target_link_libraries(twite_look INTERFACE PkgConfig::FONTCONFIG)
add_dependencies(twite_python twite_command)

install(TARGETS twite_command twite_image twite_fits DESTINATION twite/bin)
install(FILES ${TWITE_WHEEL_FONT} DESTINATION twite/bin)
install(PROGRAMS twite DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(DIRECTORY ${TWITE_WHEEL_LICENSES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses/bundled)
