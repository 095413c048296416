//! The table. Each row is a treatment, a note for the manual, and its words.

use super::{Row, Section, Treatment, row, vocabulary};

vocabulary! {
    Entity "Top level", otherwise "" {
        Understood "": "define" "declare" "global" "constant" "type" "opaque" "attributes" "target" "datalayout";
        Understood "One that a linker may replace, or whose target it may, stays a name of its own until `run`": "alias";
        Carried "": "source_filename" "triple" "comdat";
        Unrunnable "Unless it has only comments and `.globl`, `.ident` or `.file`": "module";
        Dropped "An order of uses, and a summary after `^`, say nothing of what the module does":
            "uselistorder" "uselistorder_bb";
        Refused "": "ifunc";
    }
    Layout "Data layout", otherwise "" {
        Understood "Sizes, offsets and index widths follow them": "e" "p" "i" "f" "v" "a";
        Unrunnable "So is a layout whose `ptr` or reference is not x86-64's, or that pads an `i64` or a `double`": "E";
        Understood "The optimiser makes no `alloca` in another space, and no `inttoptr` of an offset from null":
            "A" "G" "ni";
        Carried "They concern only a code generator": "n" "S" "F" "m" "s";
        Refused "Unless it is `P0`: code is in address space 0": "P";
    }
    Comdat "Comdats", otherwise "" {
        Carried "": "any" "exactmatch" "largest" "nodeduplicate" "samesize";
    }
    Linkage "Linkage", otherwise "" {
        Understood "": "external" "internal" "private" "appending" "extern_weak";
        Understood "No pass relies on such a definition. `run` uses it, since nothing else is linked":
            "weak" "weak_odr" "linkonce" "linkonce_odr" "common" "available_externally";
    }
    Qualifier "Qualifiers", otherwise "" {
        Understood "": "thread_local" "externally_initialized";
        Carried "": "dso_local" "dso_preemptable" "default" "hidden" "protected" "dllimport" "dllexport" "unnamed_addr"
            "local_unnamed_addr";
    }
    ThreadModel "Thread-local models", otherwise "" {
        Carried "": "localdynamic" "initialexec" "localexec";
    }
    Clause "Clauses of a symbol", otherwise "" {
        Understood "": "align" "section";
        Carried "": "comdat" "partition" "code_model" "no_sanitize_address" "no_sanitize_hwaddress"
            "sanitize_address_dyninit" "sanitize_memtag";
        Refused "": "prefix" "prologue";
    }
    Section "Sections", otherwise "Carried: a section only places a symbol" {
        Understood "Lists of functions to call at the start": ".preinit_array" ".init_array";
        Unrunnable "What else a loader calls, with or without a priority":
            ".fini_array" ".ctors" ".dtors" ".init" ".fini" ".CRT" "__DATA,__mod_init_func" "__DATA,__mod_term_func";
    }
    Strategy "Strategies after `gc`", otherwise "Carried: the function gets no statepoints from `opt`" {
        Understood "": "statepoint-example" "coreclr";
    }
    Convention "Calling conventions", otherwise "" {
        Understood "`tailcc` and `swifttailcc` guarantee tail calls": "ccc" "tailcc" "swifttailcc";
        Carried "They say where values are passed, and `run` compiles both sides of a call":
            "cc" "fastcc" "coldcc" "ghccc" "anyregcc" "preserve_mostcc" "preserve_allcc" "preserve_nonecc"
            "cxx_fast_tlscc" "swiftcc" "cfguard_checkcc" "graalcc" "hhvmcc" "hhvm_ccc" "intel_ocl_bicc" "win64cc"
            "x86_64_sysvcc" "x86_stdcallcc" "x86_fastcallcc" "x86_thiscallcc" "x86_vectorcallcc" "x86_regcallcc"
            "x86_intrcc" "arm_apcscc" "arm_aapcscc" "arm_aapcs_vfpcc" "aarch64_vector_pcs" "aarch64_sve_vector_pcs"
            "aarch64_sme_preservemost_from_x0" "aarch64_sme_preservemost_from_x1" "aarch64_sme_preservemost_from_x2"
            "avr_intrcc" "avr_signalcc" "m68k_rtdcc" "msp430_intrcc" "riscv_vector_cc" "riscv_vls_cc"
            "cheriot_compartmentcallcc" "cheriot_compartmentcalleecc" "cheriot_librarycallcc" "ptx_kernel" "ptx_device"
            "spir_kernel" "spir_func" "amdgpu_vs" "amdgpu_ls" "amdgpu_hs" "amdgpu_es" "amdgpu_gs" "amdgpu_ps"
            "amdgpu_cs" "amdgpu_cs_chain" "amdgpu_cs_chain_preserve" "amdgpu_kernel" "amdgpu_gfx"
            "amdgpu_gfx_whole_wave";
    }
    FunctionAttribute "Function attributes", otherwise "" {
        Understood "": "alwaysinline" "cold" "convergent" "noinline" "noreturn" "nounwind" "returns_twice"
            "speculatable" "strictfp" "willreturn";
        Understood "Rounded up to one kind of access to one set of places":
            "memory" "readnone" "readonly" "argmemonly" "inaccessiblememonly" "inaccessiblemem_or_argmemonly";
        Carried "The optimiser heeds those that limit it":
            "alignstack" "allockind" "allocsize" "builtin" "coro_elide_safe" "coro_only_destroy_when_complete"
            "disable_sanitizer_instrumentation" "fn_ret_thunk_extern" "hot" "hybrid_patchable" "inlinehint" "jumptable"
            "minsize" "mustprogress" "nobuiltin" "nocf_check" "nocreateundeforpoison" "nodivergencesource"
            "noduplicate" "noimplicitfloat" "nomerge" "nonlazybind" "noprofile" "norecurse" "noredzone"
            "nosanitize_bounds" "nosanitize_coverage" "null_pointer_is_valid" "optdebug" "optforfuzzing" "optnone"
            "optsize" "presplitcoroutine" "safestack" "sanitize_address" "sanitize_alloc_token" "sanitize_hwaddress"
            "sanitize_memory" "sanitize_memtag" "sanitize_numerical_stability" "sanitize_realtime"
            "sanitize_realtime_blocking" "sanitize_thread" "sanitize_type" "shadowcallstack" "skipprofile"
            "speculative_load_hardening" "ssp" "sspreq" "sspstrong" "uwtable" "vscale_range";
        Unrunnable "": "naked";
        Dropped "Promises, which a safepoint would break": "nocallback" "nofree" "nosync" "writeonly";
        Refused "": "preallocated";
    }
    MemoryPlace "Places in `memory(..)`", otherwise "" {
        Understood "The last three count as any memory": "argmem" "inaccessiblemem" "errnomem" "target_mem0" "target_mem1";
    }
    StringAttribute "String attributes",
    otherwise "Carried, on parameters, results and globals too: LLVM gives any other key no effect on what x86-64 code computes" {
        Understood "": "gc-leaf-function" "statepoint-id" "statepoint-num-patch-bytes" "deopt-lowering";
        Carried "They choose among instructions, or allow more undefined behaviour":
            "target-cpu" "target-features" "tune-cpu" "frame-pointer" "probe-stack" "split-stack" "use-soft-float"
            "disable-tail-calls" "no-builtins" "alloc-family" "no-infs-fp-math" "no-nans-fp-math"
            "no-signed-zeros-fp-math" "no-trapping-math";
        Unrunnable "If the function computes with floats, and must take denormal inputs for zero":
            "denormal-fp-math" "denormal-fp-math-f32";
        Unrunnable "They add, redirect or forbid a call":
            "instrument-function-entry" "instrument-function-exit" "instrument-function-entry-inlined"
            "instrument-function-exit-inlined" "fentry-call" "thunk" "trap-func-name" "dontcall-error";
    }
    ValueAttribute "Parameter and result attributes", otherwise "" {
        Understood "On results and the first 64 parameters; dropped from the rest": "noalias";
        Carried "They say how a value is passed. A statepoint's result has them on its `gc.result`":
            "zeroext" "signext" "noext" "inreg" "nest" "swiftself" "swiftasync" "swifterror" "align" "alignstack"
            "immarg" "allocalign" "allocptr";
        Dropped "Promises about a value": "captures" "dead_on_return" "dead_on_unwind" "dereferenceable"
            "dereferenceable_or_null" "initializes" "nocapture" "nofpclass" "nofree" "nonnull" "noundef" "range"
            "readnone" "readonly" "returned" "writable" "writeonly";
    }
    TypeAttribute "Parameter attributes with a type", otherwise "" {
        Understood "": "byval" "sret";
        Carried "": "byref" "elementtype";
        Unrunnable "": "inalloca" "preallocated";
    }
    Type "Types, beside `iN`", otherwise "" {
        Understood "": "void" "ptr" "float" "double" "token" "metadata" "x86_mmx";
        Understood "Nothing is folded in them, and `run` refuses their values":
            "half" "bfloat" "x86_fp80" "fp128" "ppc_fp128" "vscale";
        Refused "As the type of a value": "label" "x86_amx" "target";
    }
    Constant "Constants", otherwise "" {
        Understood "": "true" "false" "null" "none" "undef" "poison" "zeroinitializer" "c" "splat" "getelementptr" "trunc"
            "ptrtoint" "ptrtoaddr" "inttoptr" "bitcast" "addrspacecast" "add" "sub" "xor" "extractelement"
            "insertelement" "shufflevector";
        Understood "That of a block which no `indirectbr` names is printed as `inttoptr (i64 1 to ptr)`": "blockaddress";
        Carried "For `run` each is the function itself": "dso_local_equivalent" "no_cfi";
        Refused "": "ptrauth";
    }
    Instruction "Instructions", otherwise "" {
        Understood "": "ret" "br" "switch" "indirectbr" "invoke" "resume" "unreachable" "fneg" "add" "sub" "mul" "sdiv"
            "udiv" "srem" "urem" "and" "or" "xor" "shl" "lshr" "ashr" "fadd" "fsub" "fmul" "fdiv" "frem" "extractelement"
            "insertelement" "shufflevector" "extractvalue" "insertvalue" "alloca" "load" "store" "fence" "cmpxchg"
            "atomicrmw" "getelementptr" "trunc" "zext" "sext" "fptrunc" "fpext" "fptoui" "fptosi" "uitofp" "sitofp"
            "ptrtoint" "inttoptr" "bitcast" "addrspacecast" "icmp" "fcmp" "phi" "select" "freeze" "call" "landingpad"
            "va_arg";
        Understood "As `ptrtoint`, which allows more": "ptrtoaddr";
        Refused "So is a call that passes on `...`": "callbr" "catchswitch" "catchpad" "catchret" "cleanuppad"
            "cleanupret";
    }
    Flag "Flags", otherwise "" {
        Dropped "They only allow more undefined behaviour, or other results": "nsw" "nuw" "nusw" "exact" "disjoint"
            "nneg" "samesign" "inbounds" "inrange" "fast" "nnan" "ninf" "nsz" "arcp" "contract" "reassoc" "afn";
    }
    AtomicOperation "Operations of `atomicrmw`", otherwise "" {
        Understood "": "xchg" "add" "sub" "and" "nand" "or" "xor" "max" "min" "umax" "umin" "fadd" "fsub" "fmax" "fmin"
            "fmaximum" "fminimum" "uinc_wrap" "udec_wrap" "usub_cond" "usub_sat";
    }
    Assembly "Flags of inline assembly", otherwise "" {
        Carried "Assembly is a leaf that may do anything else": "sideeffect" "alignstack" "inteldialect" "unwind";
    }
    Other "Other keywords", otherwise "" {
        Understood "": "atomic" "volatile" "weak" "unordered" "monotonic" "acquire" "release" "acq_rel" "seq_cst" "eq" "ne"
            "slt" "sle" "sgt" "sge" "ult" "ule" "ugt" "uge" "oeq" "ogt" "oge" "olt" "ole" "one" "ord" "uno" "ueq" "une"
            "read" "write" "readwrite" "live-in" "cleanup" "catch" "filter" "personality" "gc" "asm" "addrspace" "to"
            "x" "musttail";
        Understood "Where the convention guarantees a tail call. Elsewhere it is a hint, and is dropped": "tail";
        Carried "": "notail" "distinct";
        Carried "`run`, and a copy that a pass makes, take the whole system for the scope, which is stronger": "syncscope";
    }
    Bundle "Operand bundles", otherwise "Carried, and `run` refuses it unless the callee is `llvm.assume`" {
        Understood "": "deopt" "gc-live" "sidle.barrier";
        Carried "For a code generator, or checks that a right program passes": "gc-transition" "cfguardtarget" "kcfi";
        Refused "": "funclet" "preallocated";
    }
    Attachment "Metadata on instructions",
    otherwise "Dropped, as LLVM tells a pass to drop a kind that it does not know; but an unknown `sidle.*` is refused" {
        Understood "See [Metadata](#metadata)": "sidle.at" "sidle.class" "sidle.immutable" "invariant.load";
        Understood "It gives backtraces their lines. Inlining extends it, and a call that has none gets line 0": "dbg";
        Carried "While the instruction is not replaced": "make.implicit" "nontemporal" "nosanitize" "pcsections" "srcloc"
            "coro.outside.frame" "llvm.preserve.access.index";
        Dropped "Promises and hints, which a pass could make untrue": "tbaa" "tbaa.struct" "alias.scope" "noalias"
            "noalias.addrspace" "range" "nonnull" "noundef" "align" "dereferenceable" "dereferenceable_or_null" "nofree"
            "captures" "invariant.group" "fpmath" "mmra" "callees" "callee_type" "prof" "unpredictable" "irr_loop"
            "llvm.loop" "llvm.access.group" "llvm.mem.parallel_loop_access" "memprof" "callsite" "alloc_token"
            "heapallocsite" "annotation" "DIAssignID";
    }
    SymbolAttachment "Metadata on functions and globals",
    otherwise "Carried, with every node that it leads to; but an unknown `sidle.*` is refused" {
        Understood "See [Metadata](#metadata)": "sidle.tag" "sidle.layout";
        Carried "": "dbg" "type" "associated" "absolute_symbol" "func_sanitize" "kcfi_type" "prof" "section_prefix";
    }
    NamedMetadata "Named metadata", otherwise "Carried, with every node that it leads to" {
        Understood "Under `\"SemanticInterposition\"`, a definition that is not `dso_local` is as a weak one":
            "llvm.module.flags";
    }
    Node "Metadata nodes", otherwise "" {
        Carried "With all their fields": "DILocation" "DISubprogram" "DICompileUnit" "DIFile" "DILexicalBlock"
            "DILexicalBlockFile" "DINamespace" "DIModule" "DICommonBlock" "DIBasicType" "DIFixedPointType" "DIStringType"
            "DIDerivedType" "DICompositeType" "DISubroutineType" "DISubrange" "DISubrangeType" "DIGenericSubrange"
            "DIEnumerator" "DITemplateTypeParameter" "DITemplateValueParameter" "DIGlobalVariable"
            "DIGlobalVariableExpression" "DILocalVariable" "DILabel" "DIExpression" "DIObjCProperty" "DIImportedEntity"
            "DIMacro" "DIMacroFile" "DIAssignID" "GenericDINode";
    }
    DebugRecord "Debug records", otherwise "" {
        Dropped "A debugger shows the variable as optimised out":
            "dbg_value" "dbg_declare" "dbg_declare_value" "dbg_assign" "dbg_label";
    }
    OwnIntrinsic "Sidle's intrinsics", otherwise "An ordinary function" {
        Understood "See [Intrinsics](#intrinsics)": "sidle_alloc" "sidle_alloc_tagged" "sidle_alloc_refs"
            "sidle_alloc_words" "sidle_alloc_bytes" "sidle_alloc_bytes_unzeroed" "sidle_length" "sidle_tag" "sidle_poll"
            "sidle_alloc_layout" "sidle_layout" "sidle_keep_alive" "sidle_caught" "sidle.context" "sidle.remember";
        Understood "See [Arithmetic](#arithmetic)": "sidle.sadd.overflows" "sidle.ssub.overflows" "sidle.smul.overflows"
            "sidle.smul.high" "sidle.umul.high" "sidle.udiv.pair";
    }
    Intrinsic "LLVM's intrinsics, by the longest start of the name after `llvm.`", otherwise "" {
        Understood "": "experimental.gc.statepoint" "experimental.gc.relocate" "experimental.gc.result"
            "experimental.gc.get.pointer.base" "experimental.gc.get.pointer.offset" "memcpy" "memmove" "memset" "sqrt"
            "fabs" "floor" "ceil" "sin" "cos" "exp" "log" "pow" "minnum" "maxnum" "fptosi.sat" "smin" "smax" "umin"
            "umax" "abs" "tan" "asin" "acos" "atan" "atan2" "sinh" "cosh" "tanh" "exp2" "log2" "log10" "fma" "ctlz"
            "cttz" "bswap" "fshl" "fshr";
        Carried ["readnone" "nounwind" "willreturn" "speculatable"] "Pure":
            "bitreverse" "canonicalize" "clmul" "copysign" "ctpop" "exp10" "fmuladd" "fptoui.sat" "frexp" "is.fpclass"
            "ldexp" "llrint" "llround" "lrint" "lround" "maximum" "maximumnum" "minimum" "minimumnum" "modf" "nearbyint"
            "objectsize" "powi" "ptrmask" "rint" "round" "roundeven" "sadd" "scmp" "sincos" "sincospi" "smul" "sshl.sat"
            "ssub" "strip.invariant.group" "threadlocal.address" "trunc" "uadd" "ucmp" "umul" "ushl.sat" "usub"
            "vector.reduce" "vscale";
        Carried ["readnone" "nounwind" "willreturn"] "Pure, but not speculated":
            "donothing" "eh.typeid.for" "expect" "sdiv.fix" "ssa.copy" "stepvector" "udiv.fix";
        Carried ["inaccessiblememonly" "nounwind" "willreturn"] "They touch no memory of the program":
            "allow" "assume" "experimental.widenable.condition" "launder.invariant.group" "pseudoprobe" "sideeffect";
        Carried ["inaccessiblememonly" "nounwind" "willreturn" "strictfp"] "They use the floating-point environment":
            "experimental.constrained";
        Carried ["inaccessiblememonly" "nounwind" "noreturn" "cold"] "They do not return": "trap" "ubsantrap";
        Carried ["inaccessiblemem_or_argmemonly" "nounwind" "willreturn"] "A hint about its argument": "prefetch";
        Carried ["argmemonly" "readonly" "nounwind" "willreturn"] "They read through their arguments":
            "masked.expandload" "masked.load";
        Carried ["argmemonly" "nounwind" "willreturn"] "They write through their arguments":
            "invariant" "lifetime" "masked.compressstore" "masked.store" "memcpy.inline" "memcpy.element"
            "memmove.element" "memset.inline" "memset.element";
        Carried ["readonly" "nounwind" "willreturn"] "It reads anywhere": "masked.gather";
        Carried ["nounwind" "willreturn"] "They write anywhere":
            "masked.scatter" "stackrestore" "stacksave" "va_copy" "va_end" "va_start";
        Carried "Calls with only the attributes that they declare":
            "addressofreturnaddress" "adjust.trampoline" "alloc.token.id" "annotation" "arithmetic.fence" "asan"
            "clear_cache" "codeview.annotation" "convert" "coro" "debugtrap" "eh" "experimental.convergence"
            "experimental.cttz.elts" "experimental.deoptimize" "experimental.get.vector.length" "experimental.guard"
            "experimental.memset.pattern" "experimental.patchpoint" "experimental.stackmap" "experimental.stepvector"
            "experimental.vector" "experimental.vp" "fake.use" "flt.rounds" "fptrunc.round" "frameaddress" "gcread"
            "gcroot" "gcwrite" "get" "hwasan" "icall.branch.funnel" "init.trampoline" "instrprof" "is.constant"
            "load.relative" "localaddress" "localescape" "localrecover" "loop" "matrix" "objc" "pcmarker" "preserve"
            "protected.field.ptr" "ptr.annotation" "ptrauth" "public.type.test" "read_register" "read_volatile_register"
            "readcyclecounter" "readsteadycounter" "reloc.none" "reset" "returnaddress" "seh" "set" "sponentry"
            "stackaddress" "stackguard" "stackprotector" "start.loop.iterations" "swift.async.context.addr" "test"
            "thread.pointer" "type" "var.annotation" "vector" "vp" "write_register" "xray";
        Carried "The same, for each target's": "aarch64" "amdgcn" "arm" "bpf" "dx" "hexagon" "loongarch" "mips" "nvvm"
            "ppc" "r600" "riscv" "s390" "spv" "ve" "wasm" "x86" "xcore";
        Dropped "They only state metadata that is dropped": "dbg" "experimental.noalias.scope.decl";
        Refused "": "call.preallocated" "callbr.landingpad";
    }
}
