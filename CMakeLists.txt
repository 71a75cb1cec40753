cmake_minimum_required(VERSION 3.22)
project(molt VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A process supervisor for which copying files is the deploy")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Parts.cmake)
include(cmake/Package.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(config REQUIRED IMPORTED_TARGET libconfig)
pkg_check_modules(event REQUIRED IMPORTED_TARGET libevent_core)
pkg_check_modules(inih REQUIRED IMPORTED_TARGET inih)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(log4c REQUIRED IMPORTED_TARGET log4c)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)

# Linking in only what molt uses of these spares a tenth of its memory.
option(MOLT_PREFER_ARCHIVES "Link libevent and xxHash statically where that is possible" ON)
if(MOLT_PREFER_ARCHIVES)
  molt_prefer_archive(event event_core)
  molt_prefer_archive(xxhash xxhash)
endif()

molt_part(base base)
molt_part(ipc ipc base)
molt_part(core supervisor/core base)
molt_part(loop supervisor/loop base PkgConfig::event Threads::Threads)
molt_part(config supervisor/config core PkgConfig::config PkgConfig::jansson)
molt_part(import supervisor/import config PkgConfig::inih)
molt_part(deploy supervisor/deploy loop config PkgConfig::xxhash)
molt_part(logs supervisor/logs loop PkgConfig::jansson PkgConfig::log4c PkgConfig::zlib)
molt_part(traffic supervisor/traffic loop ipc config)
molt_part(process supervisor/process loop ipc PkgConfig::jansson)
molt_part(control supervisor/control loop ipc PkgConfig::jansson)
molt_part(state supervisor/state loop ipc PkgConfig::jansson PkgConfig::xxhash)

molt_program(molt bin supervisor/cli config import ipc logs)
molt_program(molt-keeper libexec/molt supervisor/keeper ipc Threads::Threads)
molt_program(molt-supervisor libexec/molt supervisor/wiring
             core config deploy logs traffic process control state)
molt_program(molt-exec libexec/molt supervisor/exec deploy process)
molt_program(molt-host libexec/molt supervisor/host deploy ipc)

foreach(directory etc runner ipc/libmolt plugins tests)
  add_subdirectory(${directory})
endforeach()
