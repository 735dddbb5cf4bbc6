add_library(zklock_cli STATIC
  options.cpp
  commands/acquire.cpp commands/check.cpp commands/doctor.cpp commands/evict.cpp commands/forget.cpp commands/help.cpp
  commands/history.cpp commands/host_checks.cpp commands/leader.cpp commands/run.cpp commands/schedule.cpp
  commands/setup.cpp commands/status.cpp
  output/json.cpp output/log.cpp output/metrics.cpp output/report.cpp output/table.cpp
  settings/access.cpp settings/config.cpp settings/config_line.cpp settings/conflicts.cpp settings/connection.cpp
  settings/parse.cpp settings/security.cpp settings/settings.cpp)
target_compile_definitions(zklock_cli PRIVATE ZKLOCK_VERSION="${PROJECT_VERSION}")
target_link_libraries(zklock_cli PUBLIC zklock_supervise PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
