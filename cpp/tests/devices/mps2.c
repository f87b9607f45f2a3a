/* QEMU's MPS2 boards, run with `-icount shift=0`: one instruction a nanosecond. */
#include "board.h"

#if __ARM_ARCH == 8 /* mps2-an505, a Cortex-M33, which starts in the secure half of its map */
#define TIMER 0x50000000
#define STACK 0x38200000
#define INSTRUCTIONS_PER_TICK 50 /* at 20 MHz */
#else                            /* mps2-an386 and mps2-an500, a Cortex-M4 and an M7 */
#define TIMER 0x40000000
#define STACK 0x20400000
#define INSTRUCTIONS_PER_TICK 40 /* at 25 MHz */
#endif

#define REGISTER(address) (*(volatile uint32_t*)(address))
#define CPACR REGISTER(0xE000ED88)
#define TIMER_CONTROL REGISTER(TIMER)
#define TIMER_VALUE REGISTER(TIMER + 4)
#define TIMER_RELOAD REGISTER(TIMER + 8)

enum { WATCHED_WORDS = 2048, PAINT = 0x5A17C0DE };

extern void _start(void);

static void reset(void) {
  CPACR |= 0xFu << 20; /* The FPU starts disabled. */
  __asm__ volatile("dsb; isb");
  TIMER_RELOAD = TIMER_VALUE = UINT32_MAX;
  TIMER_CONTROL = 1;
  _start();
}

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t stack;
  void (*reset)(void);
} vectors = {STACK, reset};

uint32_t board_instructions(void) { return (UINT32_MAX - TIMER_VALUE) * INSTRUCTIONS_PER_TICK; }

size_t board_stack_of(void (*work)(void)) {
  volatile uint32_t* top;
  __asm__ volatile("mov %0, sp" : "=r"(top));
  int depth;
  for (depth = 1; depth <= WATCHED_WORDS; ++depth) top[-depth] = PAINT;
  work();
  for (depth = WATCHED_WORDS; top[-depth] == PAINT; --depth) continue;
  return 4 * (size_t)depth;
}
