/* The frames of C that frames.ll has among its own. */
void escape(void *address) {
    (void)address;
}

long through_c(long (*collects)(long, long, long, long, long, long, long, long)) {
    __asm__ volatile("xor %%ebx, %%ebx" ::: "rbx", "r12", "r13", "r14", "r15");
    return collects(0, 0, 0, 0, 0, 0, 0, 1) + 1;
}
