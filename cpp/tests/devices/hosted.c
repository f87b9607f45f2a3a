#include "board.h"

uint32_t board_instructions(void) { return 0; }

size_t board_stack_of(void (*work)(void)) {
  work();
  return 0;
}
