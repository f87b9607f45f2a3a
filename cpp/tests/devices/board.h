/* What scene.c measures with. Both are zero where there is an operating system. */
#include <stddef.h>
#include <stdint.h>

/* Instructions executed so far, modulo 2^32. */
uint32_t board_instructions(void);

/* Runs `work` and returns the most bytes of stack that it used. */
size_t board_stack_of(void (*work)(void));
