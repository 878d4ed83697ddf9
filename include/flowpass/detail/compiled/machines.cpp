// The build targets compile the parts of <flowpass/compiled.hpp> side by side.

#include <flowpass/detail/compiled/machines.hpp>
