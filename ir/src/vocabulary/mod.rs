//! Every word of LLVM 22's language, and what Sidle does with it. The reader takes no word that is not in `table`, and
//! the tables of `docs/ir.md` are made from it.

pub(crate) mod keywords;
mod table;

pub use keywords::Keyword;
pub use table::{Kind, SECTIONS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    /// The IR has its meaning.
    Understood,
    /// Printed again, and changes nothing that a running program does.
    Carried,
    /// Printed again, but [`crate::unrunnable`] reports it.
    Unrunnable,
    /// A module without it means the same, or is more defined.
    Dropped,
    /// The reader refuses it with its line.
    Refused,
}

/// All the words of one kind.
pub struct Section {
    pub kind: Kind,
    pub title: &'static str,
    /// For an open set, what happens to a word that is not listed, and why. Empty if it is refused.
    pub otherwise: &'static str,
    pub rows: &'static [Row],
}

/// Words of one kind that are treated alike.
#[derive(Debug)]
pub struct Row {
    pub treatment: Treatment,
    pub words: &'static [&'static str],
    /// Why the treatment is sound, or when it applies; may be empty.
    pub note: &'static str,
    /// The attributes that these intrinsics have, whatever their declarations say.
    pub implied: &'static [&'static str],
}

impl Kind {
    #[inline]
    pub fn treatment(self, word: &str) -> Option<Treatment> {
        self.row(word).map(|row| row.treatment)
    }

    /// The longest part of a dotted name that is a word of this kind, and its row.
    pub fn stem(self, name: &str) -> Option<(&str, &'static Row)> {
        let mut stems = std::iter::successors(Some(name), |stem| Some(stem.rsplit_once('.')?.0));
        stems.find_map(|stem| Some((stem, self.row(stem)?)))
    }
}

/// Makes [`Kind`] and its lookup, which is one `match` for each kind, so that a word listed twice is a warning.
macro_rules! vocabulary {
    ($(
        $kind:ident $title:literal, otherwise $otherwise:literal {
            $($treatment:ident $([$($implied:literal)+])? $note:literal: $($word:literal)+;)+
        }
    )+) => {
        /// Where a word stands. One word may be of several kinds.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $(#[doc = $title] $kind,)+
        }

        pub const SECTIONS: &[Section] = &[$(Section {
            kind: Kind::$kind,
            title: $title,
            otherwise: $otherwise,
            rows: &[$(row!($treatment [$($($implied)+)?] $note $($word)+)),+],
        }),+];

        impl Kind {
            #[inline(always)]
            pub fn row(self, word: &str) -> Option<&'static Row> {
                let lookup: fn(&str) -> Option<&'static Row> = match self {
                    $(Kind::$kind => |word| match word {
                        $($($word)|+ => Some(&row!($treatment [$($($implied)+)?] $note $($word)+)),)+
                        _ => None,
                    },)+
                };
                lookup(word)
            }
        }
    };
}

macro_rules! row {
    ($treatment:ident [$($implied:literal)*] $note:literal $($word:literal)+) => {
        Row { treatment: Treatment::$treatment, words: &[$($word),+], note: $note, implied: &[$($implied),*] }
    };
}

use {row, vocabulary};
