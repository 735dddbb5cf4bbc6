add_library(zklock_cli STATIC
  acquire.cpp check.cpp config.cpp connection.cpp evict.cpp help.cpp job.cpp json.cpp leader.cpp options.cpp
  parse.cpp print.cpp report.cpp run.cpp settings.cpp status.cpp table.cpp)
set_source_files_properties(help.cpp PROPERTIES COMPILE_DEFINITIONS ZKLOCK_VERSION="${PROJECT_VERSION}")
target_link_libraries(zklock_cli PUBLIC zklock_supervise PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
