// Tells CMake which instruction set to build a source install for.
#include "levels.hpp"

int main() { return supported_levels(); }
