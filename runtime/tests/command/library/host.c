/* A host with no code of LLVM's. Its argument names what it does. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "sidle.h"

static sidle_ref roots[2];
static int64_t lock, queue, is_done;

static sidle_ref *slots(sidle_ref object) {
    return (sidle_ref *)object;
}

static void print_second_word(sidle_ref closure) {
    roots[1] = closure;
    sidle_gc();
    sidle_println(slots(roots[1])[1]);
    sidle_lock(lock);
    is_done = 1;
    sidle_wake(queue, 1);
    sidle_unlock(lock);
}

static void at_exit(void) {
    sidle_println(sidle_format_float(0.5, -1));
}

static void objects(void) {
    static const struct sidle_layout closure = {16, 0, 1, {8}};
    atexit(at_exit);
    sidle_start(SIDLE_BARRIER_GENERATIONAL);
    sidle_add_roots(roots, 2);
    roots[0] = sidle_alloc_layout(&closure, 0);
    roots[1] = sidle_alloc_tagged(7, 1, 0);
    sidle_gc();
    sidle_ref young = sidle_new_string("young", 5);
    sidle_store(slots(roots[1]), young);
    sidle_copy(roots[0], slots(roots[0]) + 1, roots[1], 8);
    for (int count = 0; count < 1000; count++)
        sidle_alloc_words(100);
    printf("%d %d %d %d\n", (int)sidle_tag(roots[1]), (int)sidle_length(*slots(roots[1])),
           sidle_layout(roots[0]) == &closure, sidle_layout(roots[1]) == NULL);

    *(void (**)(sidle_ref))roots[0] = print_second_word;
    lock = sidle_new_key(), queue = sidle_new_key();
    sidle_lock(lock);
    sidle_spawn(roots[0]);
    while (!is_done)
        sidle_wait(lock, queue);
    sidle_unlock(lock);
    sidle_remove_roots(roots, 2);
    sidle_gc();
    printf("%d\n", (int)sidle_gc_live_bytes());
    sidle_exit(3);
}

static void *allocate(void *unused) {
    return (void)unused, sidle_alloc(0, 8);
}

/* What LLVM's rewrite makes of an element-atomic copy. */
void __llvm_memmove_element_unordered_atomic_safepoint_8(sidle_ref, long, sidle_ref, long, long);

static void copy_and_collect(void) {
    roots[0] = sidle_alloc_refs(3);
    sidle_gc();
    roots[1] = sidle_alloc_refs(2);
    sidle_ref text = sidle_new_string("copied", 6);
    sidle_store(slots(roots[1]) + 1, text);
    __llvm_memmove_element_unordered_atomic_safepoint_8(roots[0], 16, roots[1], 8, 8);
    sidle_gc();
    sidle_println(slots(roots[0])[2]);
}

static void in_coroutine(void) {
    static ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = malloc(1 << 20), .ss_size = 1 << 20};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, copy_and_collect, 0);
    swapcontext(&caller, &coroutine);
}

static void in_child(void) {
    int status;
    fflush(stdout);
    if (!fork())
        copy_and_collect(), exit(0);
    wait(&status);
    printf("%d\n", WEXITSTATUS(status));
}

static void stay_attached(sidle_ref closure) {
    (void)closure;
    __atomic_store_n(&is_done, 1, __ATOMIC_SEQ_CST);
    for (;;)
        sidle_poll();
}

static void elsewhere(void) {
    sidle_start(SIDLE_BARRIER_GENERATIONAL);
    sidle_add_roots(roots, 2);
    in_coroutine();
    void (*call)(void (*)(void)) = dlsym(dlopen("./plugin.so", RTLD_NOW), "call");
    if (!chdir("/"))
        call(copy_and_collect);
    in_child();
    sidle_ref closure = sidle_alloc(0, 8);
    *(void (**)(sidle_ref))closure = stay_attached;
    sidle_spawn(closure);
    while (!__atomic_load_n(&is_done, __ATOMIC_SEQ_CST))
        sidle_poll();
    in_child();
    exit(0);
}

int main(int count, char **words) {
    const char *what = count > 1 ? words[1] : "";
    if (!strcmp(what, "objects"))
        objects();
    if (!strcmp(what, "elsewhere"))
        elsewhere();
    sidle_println(sidle_arg(0));
    if (!strcmp(what, "late"))
        sidle_start(SIDLE_BARRIER_GENERATIONAL);
    if (!strcmp(what, "blocking"))
        sidle_blocking(allocate, NULL);
    if (!strcmp(what, "throw"))
        sidle_throw(NULL);
    if (!strcmp(what, "huge"))
        sidle_alloc_bytes(-1);
    return 0;
}
