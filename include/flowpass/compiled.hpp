#pragma once

// For a program whose every file is compiled with FLOWPASS_COMPILED defined. Exactly one of them includes this, and so
// holds the code of the passes, which the others only call. The Meson and CMake targets do that for you.

#if !defined(FLOWPASS_COMPILED)
#error "Define FLOWPASS_COMPILED for every file of the program, this one included"
#endif

#include <flowpass/detail/compiled/engine.hpp>
#include <flowpass/detail/compiled/machines.hpp>
#include <flowpass/detail/compiled/memory.hpp>
#include <flowpass/detail/compiled/rewrites.hpp>
