add_library(zklock_base STATIC dates.cpp fmt.cpp invariant.cpp period.cpp slips.cpp text.cpp values.cpp)
target_link_libraries(zklock_base PUBLIC zklock_settings)
