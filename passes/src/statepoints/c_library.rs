//! The C library functions that LLVM knows, and so never treats as safepoints.

use sidle_ir::{Scalar, Signature, Type};

// A shape is the result, a colon and the parameters: `i` an integer, `f` a float, `p` a pointer, `v` void, `.` more.

/// Each also has a `float` and a `long double` form, whose name ends in `f` or `l`.
const MATHEMATICS: &[(&str, &str)] = &[
    ("f:f", "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf exp exp2 exp10 expm1 fabs floor log log10 log1p"),
    ("f:f", "log2 logb nearbyint rint round roundeven sin sinh sqrt tan tanh tgamma trunc"),
    ("f:ff", "atan2 copysign fdim fmax fmin fmod hypot nextafter nexttoward pow remainder"),
    ("f:fi", "ldexp scalbn scalbln"),
    ("f:fp", "frexp modf"),
    ("f:ffp", "remquo"),
    ("f:p", "nan"),
    ("i:f", "ilogb"),
    ("v:fpp", "sincos"),
];

const OTHERS: &[(&str, &str)] = &[
    ("f:p", "atof"),
    ("f:pp", "strtod strtof strtold"),
    ("i:", "getchar getchar_unlocked fork"),
    ("i:i", "abs labs llabs ffs ffsl ffsll isascii isdigit toascii putchar putchar_unlocked htonl htons ntohl ntohs"),
    ("i:p", "atoi atol atoll strlen puts fclose feof ferror fflush fgetc getc fileno ftell ftello remove rmdir"),
    ("i:p", "unlink unsetenv system pclose closedir mktime times uname atexit"),
    ("i:p.", "printf scanf"),
    ("i:pi", "strnlen access chmod mkdir"),
    ("i:pi.", "open"),
    ("i:pp", "strcmp strcasecmp strcoll strspn strcspn fputs rename stat lstat gettimeofday vprintf vscanf"),
    ("i:pp.", "fprintf sprintf fscanf sscanf"),
    ("i:pip.", "snprintf"),
    ("i:ip", "fputc putc ungetc fstat"),
    ("i:ipi", "read write"),
    ("i:ipii", "pread pwrite"),
    ("i:pii", "fseek fseeko posix_memalign"),
    ("i:piip", "fread fwrite"),
    ("i:ppi", "bcmp memcmp strncmp strncasecmp strtol strtoll strtoul strtoull strxfrm strlcpy strlcat readlink"),
    ("i:ppp", "vfprintf vsprintf vfscanf vsscanf"),
    ("i:pipp", "vsnprintf"),
    ("p:", "tmpfile"),
    ("p:i", "malloc valloc _Znwm _Znam"),
    ("p:ii", "calloc aligned_alloc memalign"),
    ("p:ip", "fdopen"),
    ("p:p", "getenv gets strdup opendir"),
    ("p:pi", "realloc strchr strrchr strndup"),
    ("p:pii", "memchr memrchr memset"),
    ("p:pip", "fgets"),
    ("p:pp", "fopen popen realpath strcat strcpy stpcpy strpbrk strstr strtok"),
    ("p:ppi", "memcpy memmove mempcpy strncat strncpy stpncpy"),
    ("p:ppii", "memccpy"),
    ("p:ppp", "strtok_r"),
    ("v:", "abort"),
    ("v:i", "exit _Exit"),
    ("v:p", "free perror rewind clearerr _ZdlPv _ZdaPv"),
    ("v:pi", "bzero"),
    ("v:piip", "qsort"),
    ("v:pp", "setbuf"),
    ("v:ppi", "bcopy"),
];

/// Whether a declaration has both the name and the shape of a library function.
pub fn declares(name: &str, signature: &Signature) -> bool {
    let mut shape = format!("{}:", letter(signature.result));
    shape.extend(signature.parameters.iter().copied().map(letter).chain(signature.variadic.then_some('.')));
    let lists = |table: &[(&str, &str)], name: &str| {
        table.iter().any(|&(listed, names)| listed == shape && names.split(' ').any(|known| known == name))
    };
    lists(OTHERS, name)
        || lists(MATHEMATICS, name)
        || name.strip_suffix(['f', 'l']).is_some_and(|stem| lists(MATHEMATICS, stem))
}

fn letter(ty: Type) -> char {
    match ty {
        Type::Void => 'v',
        Type::Scalar(Scalar::Int { .. }) => 'i',
        Type::Scalar(Scalar::Float(_)) => 'f',
        Type::Scalar(Scalar::Pointer { .. }) => 'p',
        Type::Token | Type::Vector { .. } | Type::Aggregate(_) => '?',
    }
}
