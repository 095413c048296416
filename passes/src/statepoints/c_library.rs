//! The C library functions that LLVM knows, and so never treats as safepoints.

use sidle_ir::{Scalar, Signature, Type, Types};

// A shape is the result, a colon and the parameters: `i` int, `l` long, `q` 64 bits, `z` size_t, `h` 16 bits, `s` float,
// `d` double, `e` long double, `p` a plain pointer, `v` void, `.` more.

/// Each also has a `float` and a `long double` form, whose name ends in `f` or `l`. Here `f` is the form's own type.
const MATHEMATICS: &[(&str, &str)] = &[
    ("f:f", "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf exp exp2 expm1 fabs floor log log10 log1p"),
    ("f:f", "log2 logb nearbyint rint round roundeven sin sinh sqrt tan tanh tgamma trunc"),
    ("f:ff", "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"),
    ("f:fe", "nexttoward"),
    ("f:fi", "ldexp scalbn"),
    ("f:fl", "scalbln"),
    ("f:fp", "frexp modf"),
    ("f:ffp", "remquo"),
    ("f:p", "nan"),
    ("i:f", "ilogb"),
    ("v:fpp", "sincos"),
];

const OTHERS: &[(&str, &str)] = &[
    ("d:p", "atof"),
    ("d:pp", "strtod"),
    ("e:pp", "strtold"),
    ("h:h", "htons ntohs"),
    ("i:", "getchar getchar_unlocked fork"),
    ("i:i", "abs ffs isascii isdigit toascii putchar putchar_unlocked htonl ntohl"),
    ("i:ip", "fputc putc ungetc fstat"),
    ("i:l", "ffsl"),
    (
        "i:p",
        "atoi puts fclose feof ferror fflush fgetc getc fileno remove rmdir unlink unsetenv system pclose closedir",
    ),
    ("i:p", "uname atexit"),
    ("i:p.", "printf scanf"),
    ("i:pi", "access chmod mkdir"),
    ("i:pi.", "open"),
    ("i:pli", "fseek fseeko"),
    ("i:pp", "strcmp strcasecmp strcoll fputs rename stat lstat gettimeofday vprintf vscanf"),
    ("i:pp.", "fprintf sprintf fscanf sscanf"),
    ("i:ppp", "vfprintf vsprintf vfscanf vsscanf"),
    ("i:ppz", "bcmp memcmp strncmp strncasecmp"),
    ("i:pzp.", "snprintf"),
    ("i:pzpp", "vsnprintf"),
    ("i:pzz", "posix_memalign"),
    ("i:q", "ffsll"),
    ("l:l", "labs"),
    ("l:p", "atol ftell ftello mktime times"),
    ("l:ppi", "strtol strtoul"),
    ("p:", "tmpfile"),
    ("p:ip", "fdopen"),
    ("p:l", "_Znwm _Znam"),
    ("p:p", "getenv gets strdup opendir"),
    ("p:pi", "strchr strrchr"),
    ("p:pip", "fgets"),
    ("p:piz", "memchr memrchr memset"),
    ("p:pp", "fopen popen realpath strcat strcpy stpcpy strpbrk strstr strtok"),
    ("p:ppiz", "memccpy"),
    ("p:ppp", "strtok_r"),
    ("p:ppz", "memcpy memmove mempcpy strncat strncpy stpncpy"),
    ("p:pz", "realloc strndup"),
    ("p:z", "malloc valloc"),
    ("p:zz", "calloc aligned_alloc memalign"),
    ("q:p", "atoll"),
    ("q:ppi", "strtoll strtoull"),
    ("q:q", "llabs"),
    ("s:pp", "strtof"),
    ("v:", "abort"),
    ("v:i", "exit _Exit"),
    ("v:p", "free perror rewind clearerr _ZdlPv _ZdaPv"),
    ("v:pp", "setbuf"),
    ("v:ppz", "bcopy"),
    ("v:pz", "bzero"),
    ("v:pzzp", "qsort"),
    ("z:ipz", "read write"),
    ("z:ipzl", "pread pwrite"),
    ("z:p", "strlen"),
    ("z:pp", "strspn strcspn"),
    ("z:ppz", "strxfrm strlcpy strlcat readlink"),
    ("z:pz", "strnlen"),
    ("z:pzzp", "fread fwrite"),
];

/// Whether a declaration has both the name and the type of a library function. None of them takes a reference.
pub fn declares(types: &Types, name: &str, signature: &Signature) -> bool {
    let size_bits = types.pointer_layout(Type::PTR).index_bits;
    let forms = [
        (OTHERS, Some(name), 'd'),
        (MATHEMATICS, Some(name), 'd'),
        (MATHEMATICS, name.strip_suffix('f'), 's'),
        (MATHEMATICS, name.strip_suffix('l'), 'e'),
    ];
    forms.into_iter().any(|(table, stem, float)| {
        let listed = table.iter().find(|(_, names)| names.split(' ').any(|known| Some(known) == stem));
        listed.is_some_and(|(shape, _)| {
            let letters =
                || shape.chars().filter(char::is_ascii_alphabetic).map(|it| if it == 'f' { float } else { it });
            let declared = std::iter::once(&signature.result).chain(&signature.parameters);
            shape.ends_with('.') == signature.variadic
                && letters().count() == 1 + signature.parameters.len()
                && letters().zip(declared).all(|(letter, &ty)| suits(letter, ty, size_bits))
        })
    })
}

/// As in LLVM, `long` and `long double` may have the size of any target's.
fn suits(letter: char, ty: Type, size_bits: u32) -> bool {
    let bits = ty.int_bits().filter(|_| !ty.is_vector());
    match letter {
        'h' => bits == Some(16),
        'i' => bits == Some(32),
        'l' => bits >= Some(32),
        'q' => bits == Some(64),
        'z' => bits == Some(size_bits),
        's' => ty == Type::F32,
        'd' => ty == Type::F64,
        'e' => matches!(ty, Type::Scalar(Scalar::Float(_))),
        'p' => ty.is_pointer() && ty != Type::REF,
        _ => ty == Type::Void,
    }
}
