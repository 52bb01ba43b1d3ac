# RocksDB has a CMake run of its own, which gets this file and few other settings.
set(CMAKE_CXX_COMPILER_LAUNCHER /lto/compile.sh)
if(CMAKE_SOURCE_DIR MATCHES "/rocksdb$")
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 60)
endif()
