/* Sidle's runtime and collectors, for code that another compiler has made, and for a C host.
 * Link with libsidle.a -lm -pthread. docs/library.md is the manual.
 *
 * Any object may move during a *safepoint*, and never during a *leaf*. Code that LLVM has given
 * statepoints has its references updated. C does not: across a safepoint, it keeps a reference
 * only in a handle, or in a word that it has made a root.
 *
 * No function fails. A misuse or a full heap traps, which ends the process with status 70. */

#ifndef SIDLE_H
#define SIDLE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The address of an object's first field, null or an immediate. In IR it is `ptr addrspace(1)`. */
typedef struct sidle_object *sidle_ref;

/* In memory, the offsets of the traced slots follow it, each a `uint32_t`. */
struct sidle_layout {
    uint32_t fixed_bytes, element_bytes, reference_count;
#ifndef __cplusplus
    uint32_t offsets[];
#endif
};

enum sidle_barrier {
    /* References are stored as any word is. Only a collector that needs no barrier can be used. */
    SIDLE_BARRIER_NONE = 0,
    /* Every reference is put in an object by `sidle_store` or `sidle_copy`. */
    SIDLE_BARRIER_GENERATIONAL = 1
};

/* Starts the runtime, and says which barrier all the code of the process has. It must be the first
 * call, if it is made at all: any other starts the runtime as for SIDLE_BARRIER_NONE. */
void sidle_start(enum sidle_barrier barrier);

/* Attaches this thread, as any first call on it does. Every collection then waits for the thread
 * to reach a safepoint, so it must not wait for another except in `sidle_blocking`. */
void sidle_attach(void);

/* Detaches it, as its end does. It has no reference afterwards, but for handles and roots. */
void sidle_detach(void);

/* Safepoint. Runs `work`, for which no collection waits. It must leave the heap and the runtime
 * alone. */
void *sidle_blocking(void *(*work)(void *), void *argument);

/* Safepoint. Lets a collection run that another thread is waiting for. */
void sidle_poll(void);

/* Leaf. Stores a reference in a traced slot, with the write barrier. */
void sidle_store(sidle_ref *slot, sidle_ref value);

/* Leaf. `memmove` into a part of the object, with the write barrier. */
void sidle_copy(sidle_ref object, void *to, const void *from, int64_t bytes);

/* Leaves. Make so many words outside the heap roots, and ordinary memory again. A root needs no
 * barrier. */
void sidle_add_roots(sidle_ref *first, int64_t count);
void sidle_remove_roots(sidle_ref *first, int64_t count);

/* Safepoints. Each gives a zeroed object. `refs` traced slots come before `bytes` untraced bytes. */
sidle_ref sidle_alloc(int64_t refs, int64_t bytes);
sidle_ref sidle_alloc_tagged(int64_t tag, int64_t refs, int64_t bytes);
sidle_ref sidle_alloc_refs(int64_t length);
sidle_ref sidle_alloc_words(int64_t length);
sidle_ref sidle_alloc_bytes(int64_t length);
sidle_ref sidle_alloc_bytes_unzeroed(int64_t length);
sidle_ref sidle_alloc_layout(const struct sidle_layout *layout, int64_t length);

/* Safepoint. An array with a copy of these bytes, which is what a built-in takes as a string. */
sidle_ref sidle_new_string(const char *bytes, int64_t length);

/* Leaves, which read what an object was made with. */
const struct sidle_layout *sidle_layout(sidle_ref value);
int64_t sidle_length(sidle_ref array);
int64_t sidle_tag(sidle_ref object);

/* Leaf. A use of the reference that no optimiser removes. */
void sidle_keep_alive(sidle_ref value);

/* Leaf. What this thread threw last. A landing pad calls it before any safepoint. */
sidle_ref sidle_caught(void);

/* The personality of a function whose landing pads catch `sidle_throw`. */
int sidle_personality(void);

/* The built-ins, which are made from the table in abi/src/builtins.rs. */
/* clang-format off */
/* Safepoint. Prints a string. */
void sidle_print(sidle_ref string);
/* Safepoint. Prints a string and a line end. */
void sidle_println(sidle_ref string);
/* Safepoint. Prints a number and a line end. */
void sidle_print_i64(int64_t number);
/* Safepoint. Prints a string on standard error. */
void sidle_eprint(sidle_ref string);
/* Safepoint. Prints a string and a line end on standard error. */
void sidle_eprintln(sidle_ref string);
/* Leaf. How many arguments the program has, without its name. */
int64_t sidle_arg_count(void);
/* Safepoint. One of those arguments. */
sidle_ref sidle_arg(int64_t index);
/* Leaf. The `argv[0]` of an executable, or null in a program that is none. */
void *sidle_executable_name(void);
/* Safepoint. The next line of standard input without its line end, or null. */
sidle_ref sidle_read_line(void);
/* Safepoint. A file's contents, or null. */
sidle_ref sidle_read_file(sidle_ref path);
/* Safepoint. Whether the file was written. */
int64_t sidle_write_file(sidle_ref path, sidle_ref contents);
/* Leaf. A clock, in nanoseconds. */
int64_t sidle_clock_ns(void);
/* Leaf. Ends the program. */
void sidle_exit(int64_t status);
/* Leaf. Traps: prints the message and a backtrace, and exits with status 70. */
void sidle_trap(sidle_ref message);
/* Leaf. Traps for an index out of bounds. */
void sidle_trap_bounds(int64_t index, int64_t length);
/* Leaf. Traps for a slice out of bounds. */
void sidle_trap_slice(int64_t from, int64_t to, int64_t length);
/* Leaf. Unwinds to the nearest `invoke`. With none, it traps with `uncaught exception`. */
void sidle_throw(sidle_ref value);
/* Safepoint. A float's text; the shortest exact one if the precision is negative. */
sidle_ref sidle_format_float(double number, int64_t precision);
/* Leaf. Whether a string is a float. */
int64_t sidle_is_float(sidle_ref string);
/* Leaf. That float, or NaN. */
double sidle_parse_float(sidle_ref string);
/* Leaf. -1, 0 or 1. */
int64_t sidle_compare_bytes(sidle_ref left, sidle_ref right);
/* Leaf. The first index of the needle at or after `from`, or -1. */
int64_t sidle_find_bytes(sidle_ref haystack, sidle_ref needle, int64_t from);
/* Leaf. A hash that stays the same when the object moves. */
int64_t sidle_identity_hash(sidle_ref object);
/* Safepoint. Runs a full collection. */
void sidle_gc(void);
/* Leaf. How many collections have run. */
int64_t sidle_gc_count(void);
/* Leaf. The bytes that survived the last full collection. */
int64_t sidle_gc_live_bytes(void);
/* Leaf. Makes the holder's first word a weak reference. The holder may be static and may be set again. It traps unless that word is untraced and writable; afterwards the program may only zero the word. */
void sidle_weak_set(sidle_ref holder, sidle_ref target);
/* Leaf. The target, or null once it has been collected. */
sidle_ref sidle_weak_get(sidle_ref holder);
/* Leaf. A root that C may keep. It is never null, and points at nothing. */
void *sidle_handle_new(sidle_ref value);
/* Leaf. What the handle holds. It traps on one that is freed or made up. */
sidle_ref sidle_handle_get(void *handle);
/* Leaf. Frees the handle. It traps likewise. */
void sidle_handle_free(void *handle);
/* Safepoint. An array of zeroed bytes that never moves, aligned to 16. */
sidle_ref sidle_alloc_pinned(int64_t length);
/* Leaf. The address of such an array, good while it is alive, or of a static object. It traps on any other. */
void *sidle_pinned_address(sidle_ref array);
/* Leaf. Keeps the token, but not the target, alive. Queues the token once the target has been collected. */
void sidle_finalize(sidle_ref target, sidle_ref token);
/* Leaf. Takes a token from that queue, in any order; null if it is empty. */
sidle_ref sidle_next_finalized(void);
/* Leaf. Zeroes each word that the range covers only partly, if it refers to an object. */
void sidle_vacate(void *start, int64_t bytes);
/* Leaf. Whether an object has a traced slot at this offset. */
int64_t sidle_is_traced(sidle_ref object, int64_t offset);
/* Safepoint. Starts a thread. The closure's first word is the address of a function of one `ref`, which is called with the closure. */
void sidle_spawn(sidle_ref closure);
/* Leaf. A new number, to name a lock or a queue of waiting threads. It needs no freeing. */
int64_t sidle_new_key(void);
/* Safepoint. Takes a lock. Taking one twice traps. */
void sidle_lock(int64_t key);
/* Leaf. Releases a lock. It traps unless this thread holds it. */
void sidle_unlock(int64_t key);
/* Safepoint. Releases the lock and joins the queue in one step; once woken, takes the lock again. */
void sidle_wait(int64_t key, int64_t queue);
/* Leaf. Wakes up to `most` threads, those that have waited longest; -1 wakes all. */
void sidle_wake(int64_t queue, int64_t most);
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
