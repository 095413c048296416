//! What is known of the C library's functions: those that LLVM never treats as safepoints, and the fewer that are leaves
//! in a program that runs.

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

/// Beside the mathematics, these neither wait for another thread or the outside world, nor call back.
const NEVER_WAITING: &str = "\
    bcmp bcopy bzero explicit_bzero memccpy memchr memcmp memcpy memmem memmove mempcpy memrchr memset rawmemchr \
    index rindex stpcpy stpncpy strcasecmp strcasestr strcat strchr strchrnul strcmp strcpy strcspn strdup strlcat strlcpy \
    strlen strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr strsep strspn strstr strtok strtok_r \
    wcschr wcscmp wcscpy wcslen wcsncmp wmemchr wmemcmp wmemcpy wmemmove wmemset \
    __memcpy_chk __memmove_chk __memset_chk __stpcpy_chk __strcat_chk __strcpy_chk __strncat_chk __strncpy_chk \
    atof atoi atol atoll strtod strtof strtol strtoll strtoul strtoull \
    __isoc23_strtol __isoc23_strtoll __isoc23_strtoul __isoc23_strtoull snprintf sprintf vsnprintf vsprintf \
    isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit \
    toascii tolower toupper __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __errno_location \
    abs labs llabs div ldiv lldiv ffs ffsl ffsll htonl htons ntohl ntohs \
    aligned_alloc calloc free malloc malloc_usable_size memalign posix_memalign realloc reallocarray";

/// Mathematics that LLVM has as intrinsics or not at all, with the same forms.
const MORE_MATHEMATICS: &str = "erfc exp10 fma lgamma llrint llround lrint lround";

/// How the pointer that a function returns relates to its first argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Returned {
    Same,
    /// A pointer into the same object, or null.
    Within,
}

const RETURNING: [(Returned, &str); 2] = [
    (
        Returned::Same,
        "memcpy memmove memset strcat strcpy strncat strncpy wcscpy wmemcpy wmemmove wmemset __memcpy_chk __memmove_chk \
 __memset_chk __strcat_chk __strcpy_chk __strncat_chk __strncpy_chk",
    ),
    (
        Returned::Within,
        "fgets getcwd index memccpy memchr memmem mempcpy memrchr rawmemchr rindex stpcpy stpncpy strcasestr strchr \
         strchrnul strpbrk strptime strrchr strstr strtok strtok_r wcschr wmemchr",
    ),
];

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

pub fn never_waits(name: &str) -> bool {
    let is_mathematics =
        |stem| lists(MORE_MATHEMATICS, stem) || MATHEMATICS.iter().any(|(_, names)| lists(names, stem));
    lists(NEVER_WAITING, name) || is_mathematics(name) || name.strip_suffix('f').is_some_and(is_mathematics)
}

/// Whether one of the functions that [`declares`] knows is given a function to call.
pub fn calls_back(name: &str) -> bool {
    lists("qsort atexit", name)
}

pub fn returned_by(name: &str) -> Option<Returned> {
    RETURNING.iter().find(|(_, names)| lists(names, name)).map(|&(returned, _)| returned)
}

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
        let listed = table.iter().find(|(_, names)| stem.is_some_and(|stem| lists(names, stem)));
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
