#pragma once

// An entry is a function with no type of the user's in it, behind which much code lies. By default it is constexpr, and
// the header that declares it includes its definition. With FLOWPASS_COMPILED it is only declared, and the one file
// that includes <flowpass/compiled.hpp> defines it.
#if defined(FLOWPASS_COMPILED)
#define FLOWPASS_ENTRY
#define FLOWPASS_RUN_TIME_ENTRY
#else
#define FLOWPASS_ENTRY constexpr
#define FLOWPASS_RUN_TIME_ENTRY inline  // For code that cannot run at compile time.
#endif
