/* QEMU loads every section in place, so all of it goes in the board's first 4 MB of RAM. */
SECTIONS {
  . = CODE_START;
  .text : { KEEP(*(.vectors)) *(.text*) KEEP(*(.init)) KEEP(*(.fini)) *(.rodata*) }
  .ARM.exidx : { *(.ARM.exidx*) }
  .init_array : { __init_array_start = .; KEEP(*(.init_array*)) __init_array_end = .; }
  .data : { *(.data*) }
  .bss : { __bss_start__ = .; *(.bss*) *(COMMON) . = ALIGN(8); __bss_end__ = .; }
  end = .;
  __end__ = .;
}
