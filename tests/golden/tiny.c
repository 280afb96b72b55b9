/* The x86-64 program of the golden results. It is never run: its stacks are constructed. */
volatile int sink;
void leaf(int n), work(int n);

static inline __attribute__((always_inline)) void twice(int n)
{
	sink = 2 * n; /* doubles */
}

__attribute__((noinline)) void leaf(int n)
{
	twice(n); /* calls twice */
	sink = 0; /* clears */
}

__attribute__((noinline)) void work(int n)
{
	leaf(n); /* calls leaf */
	sink = 1;
}

/* A function that has no unwinding rule, and the root of every stack. */
__asm__(".text; .globl _start, bare; .type _start, @function; .type bare, @function\n"
	"bare: nop; ret; .size bare, . - bare\n"
	"_start: .cfi_startproc; .cfi_undefined rip; call work; hlt; .cfi_endproc\n"
	".size _start, . - _start");
