//! A module's `target datalayout`: how wide its pointers are, and how its scalars and vectors are aligned.

use std::str::FromStr;

use crate::Scalar;

const X86_64: &str = "e-i64:64-i128:128-f80:128";

/// Alignments are in bytes. The default is x86-64's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    pub is_big_endian: bool,
    /// Where a pass must put an `alloca` that it makes.
    pub alloca_space: u16,
    global_space: u16,
    /// The address spaces in which a pointer is not just an integer, so that no offset from null is an `inttoptr`.
    pub(crate) non_integral: Vec<u16>,
    /// The alignment for each width in bits, by ascending width.
    integers: Vec<(u32, u64)>,
    floats: Vec<(u32, u64)>,
    vectors: Vec<(u32, u64)>,
    pub(crate) least_struct_align: u64,
    /// The first is that of address space 0, which also serves those that have none.
    pointers: Vec<(u16, PointerLayout)>,
    space_names: Vec<(String, u16)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointerLayout {
    pub bits: u32,
    /// A `getelementptr` changes only this many low bits, and its arithmetic wraps there.
    pub index_bits: u32,
    pub align: u64,
}

impl PointerLayout {
    pub const X86_64: PointerLayout = PointerLayout { bits: 64, index_bits: 64, align: 8 };
}

impl Default for DataLayout {
    fn default() -> DataLayout {
        X86_64.parse().expect("it is a data layout")
    }
}

impl DataLayout {
    #[inline]
    pub fn pointer(&self, space: u16) -> PointerLayout {
        self.pointers.iter().find(|(other, _)| *other == space).unwrap_or(&self.pointers[0]).1
    }

    #[inline]
    pub fn bits(&self, scalar: Scalar) -> u32 {
        match scalar {
            Scalar::Pointer { space } => self.pointer(space).bits,
            _ => scalar.bits(),
        }
    }

    #[inline]
    pub(crate) fn scalar_align(&self, scalar: Scalar) -> u64 {
        match scalar {
            Scalar::Pointer { space } => self.pointer(space).align,
            Scalar::Float(_) => stated_or_natural(&self.floats, scalar.bits().into()),
            // The next wider integer's, or else the widest's.
            Scalar::Int { bits } => {
                let wider = self.integers.iter().find(|&&(width, _)| width >= bits.into());
                wider.or(self.integers.last()).map_or(1, |&(_, align)| align)
            }
        }
    }

    pub(crate) fn vector_align(&self, bits: u64) -> u64 {
        stated_or_natural(&self.vectors, bits)
    }

    /// Whether the types that can run lie in memory alike under both.
    pub(crate) fn agrees_with(&self, other: &DataLayout) -> bool {
        let facts = |layout: &DataLayout| {
            let integers = [1, 8, 16, 32, 64, 128].map(|bits| layout.scalar_align(Scalar::Int { bits }));
            let floats = [32, 64].map(|bits| stated_or_natural(&layout.floats, bits));
            let vectors = [32, 64, 128, 256, 512].map(|bits| layout.vector_align(bits));
            let pointers = [0, 1].map(|space| layout.pointer(space));
            (layout.is_big_endian, integers, floats, vectors, pointers, layout.least_struct_align)
        };
        facts(self) == facts(other)
    }

    /// The address space that `addrspace("name")` stands for.
    pub(crate) fn space_named(&self, name: &str) -> Option<u16> {
        match name {
            "A" => Some(self.alloca_space),
            "G" => Some(self.global_space),
            "P" => Some(0),
            _ => self.space_names.iter().find(|(other, _)| other == name).map(|&(_, space)| space),
        }
    }

    /// `None` if the specification is malformed.
    fn apply(&mut self, specification: &str) -> Option<()> {
        let mut parts = specification.split(':');
        let (letter, head) = parts.next()?.split_at_checked(1)?;
        let rest: Vec<&str> = parts.collect();
        let are_widths = |widths: &[&str]| widths.iter().all(|text| width(text).is_some());
        match (letter, head, &rest[..]) {
            ("e" | "E", "", []) => self.is_big_endian = letter == "E",
            ("A", _, []) => self.alloca_space = head.parse().ok().filter(|&space| space != u16::MAX)?,
            ("G", _, []) => self.global_space = head.parse().ok().filter(|&space| space != u16::MAX)?,
            ("P", "0", []) => {}
            ("p", _, [bits, align, more @ ..]) if more.len() <= 2 => {
                let (bits, align) = (width(bits)?, abi_alignment(align, more.first())?);
                let index_bits = more.get(1).map_or(Some(bits), |text| width(text).filter(|&index| index <= bits))?;
                self.set_pointer(head, PointerLayout { bits, index_bits, align })?;
            }
            ("i" | "f" | "v", _, [align, preferred @ ..]) if preferred.len() <= 1 => {
                let (bits, align) = (width(head)?, abi_alignment(align, preferred.first())?);
                let table = match letter {
                    "i" if bits == 8 && align != 1 => return None,
                    "i" => &mut self.integers,
                    "f" => &mut self.floats,
                    _ => &mut self.vectors,
                };
                table.retain(|&(other, _)| other != bits);
                table.insert(table.partition_point(|&(other, _)| other < bits), (bits, align));
            }
            ("a", "" | "0", [align, preferred @ ..]) if preferred.len() <= 1 => {
                self.least_struct_align = abi_alignment(if *align == "0" { "8" } else { align }, preferred.first())?;
            }
            ("n", "i", [_, ..]) if are_widths(&rest) => {
                self.non_integral.extend(rest.iter().filter_map(|space| space.parse::<u16>().ok()));
            }
            // The rest concerns only a code generator.
            ("n", _, _) if are_widths(&[head]) && are_widths(&rest) => {}
            ("S", _, []) if alignment(head).is_some() => {}
            ("F", _, []) if head.strip_prefix(['i', 'n']).and_then(alignment).is_some() => {}
            ("m", "", ["e" | "l" | "m" | "o" | "x" | "w" | "a"]) | ("s", _, _) => {}
            _ => return None,
        }
        Some(())
    }

    /// `head` is flags, an address space and its name in parentheses, each optional.
    fn set_pointer(&mut self, head: &str, pointer: PointerLayout) -> Option<()> {
        let (has_flags, head) = (head.starts_with(['u', 'e']), head.trim_start_matches(['u', 'e']));
        let (number, name) = match head.split_once('(') {
            Some((number, name)) => (number, Some(name.strip_suffix(')')?)),
            None => (head, None),
        };
        let space: u32 = if number.is_empty() { 0 } else { number.parse().ok()? };
        // No pointer that can be read is in a higher one.
        let Some(space) = u16::try_from(space).ok().filter(|&space| space != u16::MAX) else { return Some(()) };
        self.non_integral.extend(has_flags.then_some(space));
        self.space_names.extend(name.map(|name| (name.to_owned(), space)));
        match self.pointers.iter_mut().find(|(other, _)| *other == space) {
            Some((_, known)) => *known = pointer,
            None => self.pointers.push((space, pointer)),
        }
        Some(())
    }
}

impl FromStr for DataLayout {
    type Err = String;

    /// What the text leaves out is as in LLVM's default layout, which is not x86-64's.
    fn from_str(text: &str) -> Result<DataLayout, String> {
        let mut layout = DataLayout {
            is_big_endian: false,
            alloca_space: 0,
            global_space: 0,
            non_integral: Vec::new(),
            integers: vec![(8, 1), (16, 2), (32, 4), (64, 4)],
            floats: Vec::new(),
            vectors: Vec::new(),
            least_struct_align: 1,
            pointers: vec![(0, PointerLayout::X86_64)],
            space_names: Vec::new(),
        };
        match text.split('-').find(|specification| layout.apply(specification).is_none()) {
            None => Ok(layout),
            Some(wrong) if wrong.starts_with('P') => Err("code outside address space 0 is not supported".into()),
            Some(wrong) => Err(format!("`{wrong:.40}` is not a specification of a data layout")),
        }
    }
}

fn stated_or_natural(table: &[(u32, u64)], bits: u64) -> u64 {
    let stated = table.iter().find(|&&(width, _)| u64::from(width) == bits);
    stated.map_or_else(|| bits.div_ceil(8).next_power_of_two(), |&(_, align)| align)
}

fn width(text: &str) -> Option<u32> {
    text.parse().ok().filter(|bits| (1..1 << 24).contains(bits))
}

/// In bytes, from a number of bits.
fn alignment(text: &str) -> Option<u64> {
    text.parse::<u16>().ok().filter(|bits| *bits >= 8 && bits.is_power_of_two()).map(|bits| u64::from(bits / 8))
}

/// The preferred alignment places no field, so it is only checked.
fn abi_alignment(text: &str, preferred: Option<&&str>) -> Option<u64> {
    alignment(text).filter(|&abi| preferred.is_none_or(|preferred| alignment(preferred) >= Some(abi)))
}
